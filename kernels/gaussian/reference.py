from textbook import Array, Inputs, Parameters, gaussian_blur, unweighed, weighed


def reference(picture: Array, parameters: Parameters, inputs: Inputs, scale: float) -> Array:
    if parameters["alpha"] == "weighted":
        return unweighed(gaussian_blur(weighed(picture), parameters["sigma"]))
    return gaussian_blur(picture, parameters["sigma"])
