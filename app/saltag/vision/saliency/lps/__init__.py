"""Label propagation saliency (LPS): spread "background" inward from the border, region by region.

Li, Lu, Lin, Shen and Price, "Inner and Inter Label Propagation: Salient Object Detection in the
Wild", IEEE Transactions on Image Processing, 2015. `method` joins the other modules' stages.
"""
