from modules import manual
from modules.subject import NAMES

ADVICE = "run: cd tests && /usr/bin/python3 -m modules.manual"


def test_the_page_follows_the_declarations(machine):
    assert manual.PAGE.read_text() == manual.page(machine), ADVICE


def test_every_module_has_a_picture():
    assert sorted(path.stem for path in manual.PICTURES.iterdir()) == NAMES, ADVICE
