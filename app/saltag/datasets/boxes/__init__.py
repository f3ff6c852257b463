"""Boxes in COCO, Pascal VOC and YOLO files, read and written."""
