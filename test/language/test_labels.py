from ros_blocks.inference.networks import parser, understanding
from ros_blocks.language.hints import HINTS
from ros_blocks.language.labels import Action
from ros_blocks.language.parser import Tag


def test_the_labels_fit_the_networks_rows():
    assert (HINTS, max(Action) + 1) == (understanding.HINTS, understanding.ACTIONS)
    assert len(Tag) == parser.TAGS
