"""A tracker that only touches the pixels: a plug-in when imported, a TraX program when run."""


class Reader:
    def __init__(self, column=0):
        self.column = column

    def init(self, image, box):
        self.box = box

    def update(self, image):
        image[0, self.column].sum()
        return self.box


if __name__ == "__main__":
    import cv2
    import trax

    with trax.Server(["rectangle"], ["path"]) as server:
        while (request := server.wait()).type != "quit":
            cv2.imread(request.image["color"].path())[0, 0].sum()
            if request.type == "initialize":
                region = request.objects[0][0]
            server.status([(region, {})])
