"""What of a tracker's settings and paths may be written down. Results folders get published."""

import hashlib
import os
import re
from functools import cache
from pathlib import PureWindowsPath

HIDDEN = "(hidden)"
SECRET_NAME = re.compile(
    r"key(?!_?(frame|point))|token|secret|pass|pw|auth|cred|login|user|cookie|(^|_)pin$|account",
    re.IGNORECASE,
)
NUMBER = r"[-+]?(\d{1,9}(\.\d*)?|\.\d+)(e[-+]?\d+)?"
NUMBERS = re.compile(rf"[(\[ ]*{NUMBER}([,()\[\] ]+{NUMBER})*[,)\] ]*")
# Words such as `true`, `int8`, `ResNet50` or `vit_b_256`. Tokens mix letters and digits more.
WORDS = re.compile(r"(?=.{0,24}$)([A-Z]?[a-z]{0,12}([A-Z][a-z]{2,8})?\d{0,3}([-_]|$)){1,4}")
TOKEN_START = re.compile(r"(sk|pk|rk|hf|gh[a-z]|glpat|xox[a-z]|npm|pypi)[-_]")
FILE = re.compile(
    r"(?:[A-Z]:)?[\w~./\\ -]+\.(pth|pt|tar|safetensors|ckpt|onnx|pb|tflite|engine|h5|mat|np[yz]|"
    r"pkl|bin|dat|model|caffemodel|prototxt|ya?ml|json|toml|cfg|ini|xml|txt|csv|py|m)"
)
DIGEST = re.compile(r" #[0-9a-f]{16}$")
DIGEST_ROUNDS = 50_000  # Trying out passwords against a digest must be slow.


@cache
def public_setting(key: str, text: str) -> str:
    """Return a setting as a record holds it: in clear only if it is known to be harmless.

    Of any other, a digest is kept, so that a change is still noticed. A file also keeps its name.

    Example:
        >>> public_setting("rate", "1e-3"), public_setting("backbone", "resnet50")
        ('1e-3', 'resnet50')
        >>> readable(public_setting("weights", "/home/me/net.pth"))
        'net.pth'
        >>> readable(public_setting("hf", "hf_abc123XYZ"))
        '(hidden)'
        >>> readable(public_setting("command", "./track hunter2 net.pth"))
        '(hidden)'
    """
    shown = HIDDEN
    if not (SECRET_NAME.search(key) or TOKEN_START.match(text)):
        if len(text) < 200 and (NUMBERS.fullmatch(text) or WORDS.fullmatch(text)):
            return text
        # A name with a space may be the arguments of a command.
        if FILE.fullmatch(text) and " " not in (name := file_name(text)) and len(name) <= 60:
            shown = name
    return f"{shown} #{secret_digest(key, text)}"


def secret_digest(key: str, text: str) -> str:
    """Return a digest of a value that may be a password."""
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(text), key.encode(), DIGEST_ROUNDS).hex()[:16]


def readable(setting: str) -> str:
    """Return a recorded setting without its digest."""
    return DIGEST.sub("", setting)


def file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at both kinds of slash
