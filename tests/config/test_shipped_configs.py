import pytest
from helpers import ROOT

from featsweep.assemble.blueprint import check_config
from featsweep.assemble.estimators import build_learner
from featsweep.config.compose import compose, plain_config
from featsweep.config.options import option_node
from featsweep.config.sources import GROUPS
from featsweep.registry import catalogue
from featsweep.registry.discovery import discover
from featsweep.registry.options import REQUIRED, as_plain, options_of

CONF = ROOT / "conf"
OPTIONS = [
    f"{group}={path.relative_to(CONF / group).with_suffix('').as_posix()}"
    for group in GROUPS
    for path in sorted((CONF / group).rglob("*.yaml"))
]


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option_composes_and_passes_the_checks(option):
    discover()
    required = {"selector=fixed": "features=[bmi]", "selector=double": "treatment=sex"}.get(option)
    config = compose([option, *[f"selector.{required}"] * bool(required)])
    blueprint = check_config(plain_config(config, config.hydra))
    assert check_config(blueprint.config).config == blueprint.config
    assert build_learner(blueprint.estimator, "regression", 0).name == config.estimator.name


def test_each_yaml_shows_its_plugins_own_keys_and_defaults():
    discover()
    for plugin in catalogue.plugins():
        if plugin.kind == "metric" or not plugin.built_in:
            continue
        node = option_node(plugin.kind, plugin.name)
        for key, option in options_of(plugin.function).items():
            if key not in catalogue.SUPPLIED and option.default is not REQUIRED:
                assert node[key] == as_plain(option.default), (plugin.name, key)
