"""`siamvgg-rt`: one small search crop, a box head and an online filter, on SiamVGG's backbone."""
