from ros_blocks.inference.networks import understanding as network
from ros_blocks.language.hints import HINTS
from ros_blocks.language.labels import Action, Link, Meaning, Relation, Role, Use


def test_every_row_of_the_network_has_its_label():
    assert (HINTS, len(Action), len(Relation)) == (
        network.HINTS,
        network.ACTIONS,
        network.RELATIONS,
    )
    assert list(network.WORD_HEADS.values()) == [len(Link), len(Meaning), len(Role), 2, len(Use)]
