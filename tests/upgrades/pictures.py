"""Small drawings, in which the number varies the size and the place."""

import io

from PIL import Image, ImageDraw


def drawing(subject, number=0, file_format="PNG"):
    picture = Image.new("RGB", (96, 64), (120, 130, 140))
    pen = ImageDraw.Draw(picture)
    x, y, radius = 40 + 2 * number, 30 + number % 3, 18 + number % 5
    if "disc" in subject:
        pen.circle((x, y), radius, "red")
    if "square" in subject:
        pen.regular_polygon((x + 12, y, radius), 4, fill="green")
    if "triangle" in subject:
        pen.regular_polygon((x, y, radius), 3, fill="blue")
    if "stripes" in subject:
        for left in range(number, 96, 12):
            pen.rectangle((left, 0, left + 4, 64), "white")
    file = io.BytesIO()
    picture.save(file, file_format)
    return file.getvalue()
