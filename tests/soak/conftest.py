from drivers.conftest import admission, make_stage  # noqa: F401
