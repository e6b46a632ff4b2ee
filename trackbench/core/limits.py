"""The largest input that is accepted. Each limit is well above anything in a real benchmark."""

IMAGE_SIDE_PX = 16_384
FILE_BYTES = 128 * 2**20  # of annotations or results
ROWS = 1_000_000
LINE_BYTES = 32 * 2**20
NUMBERS_PER_LINE = 1_000_000  # a flag per frame may come in one row
NUMBERS_PER_FILE = 32_000_000  # rows times the longest row
POLYGON_VERTICES = 1_000
COORDINATE_PX = 1e12
ARCHIVE_BYTES = 8 * 2**30  # one sequence, packed or unpacked
ARCHIVE_FILES = 200_000
