"""`sam2`: SAM 2.1 on a crop that follows the target."""
