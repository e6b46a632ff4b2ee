"""`siamvgg-rt` and `resnet-rt`: one small search crop, a box head and an online filter."""
