"""Where configs come from: a study's ./conf, the built-in YAML, and plugins without YAML."""

import copy
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository, IConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.core_plugins.importlib_resources_config_source import (
    ImportlibResourcesConfigSource,
)
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.default_element import ResultDefault
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf

from ..core.errors import UserError
from ..core.text import without_interpolation
from ..registry import catalogue
from ..registry.options import options_of

PRIMARY = "featsweep"
GROUPS = ("dataset", "preprocess", "estimator", "selector", "metrics", "evaluation", "experiment")
HYDRA_VERSION = "1.3"


def study_conf() -> Path:
    return Path.cwd() / "conf"


class _Undisplaced(ImportlibResourcesConfigSource):
    """Without the YAML that would hand a built-in's keys to a plugin that has its name."""

    @staticmethod
    def scheme() -> str:
        return "undisplaced"

    def is_config(self, config_path: str) -> bool:
        hidden = [f"{each.kind}/{each.name}" for each in catalogue.displaced()]
        return config_path.removesuffix(".yaml") not in hidden and super().is_config(config_path)


class OursFirst(SearchPathPlugin):
    """Puts a study's configs before ours, and ours before Hydra's own."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        SourcesRegistry.instance().register(_Undisplaced)
        scheme = _Undisplaced.scheme() if catalogue.displaced() else "pkg"
        search_path.prepend("featsweep", f"{scheme}://featsweep.conf")
        if study_conf().is_dir():
            search_path.prepend("study", f"file://{study_conf()}")


class RememberingLoader(ConfigLoaderImpl):
    """Reads each file, and merges each choice of files, once: most jobs differ only in values."""

    def __init__(self, path: ConfigSearchPath) -> None:
        super().__init__(path)
        self._files: dict[str, Any] = {}
        self._merged: dict[object, DictConfig] = {}

    def __reduce__(self) -> tuple[type, tuple[ConfigSearchPath]]:
        # A launcher sends its loader along with every job.
        return type(self), (self.config_search_path,)

    def _parse_overrides_and_create_caching_repo(
        self, config_name: str | None, overrides: list[str]
    ) -> tuple[list[Override], CachingConfigRepository]:
        parsed = OverridesParser.create().parse_overrides(overrides)
        repository = CachingConfigRepository(self.repository)
        repository.cache = self._files
        self._process_config_searchpath(config_name, parsed, repository)
        return parsed, repository

    def _compose_config_from_defaults_list(
        self, defaults: list[ResultDefault], repo: IConfigRepository
    ) -> DictConfig:
        key = tuple((each.config_path, each.package, each.primary) for each in defaults)
        if key not in self._merged:
            # Merging takes the nodes over, so it gets its own copy of the files.
            own = CachingConfigRepository(cast(CachingConfigRepository, repo).delegate)
            paths = (f"config_path={each.config_path}" for each in defaults)
            own.cache = {it: copy.deepcopy(self._files[it]) for it in paths if it in self._files}
            self._merged[key] = super()._compose_config_from_defaults_list(defaults, own)
        return copy.deepcopy(self._merged[key])


def loader() -> ConfigLoader:
    """The command's own, or one that leaves Hydra's global state to the caller's app."""
    if GlobalHydra.instance().is_initialized():
        running = GlobalHydra.instance().config_loader()
        if any(source.provider == "featsweep" for source in running.get_sources()):
            return running
    Plugins.instance()
    setup_globals()
    if not version.base_at_least("1.2"):
        version.setbase(HYDRA_VERSION)
    path = ConfigSearchPathImpl()
    path.append("hydra", "pkg://hydra.conf")
    OursFirst().manipulate_search_path(path)
    path.append("schema", "structured://")
    return RememberingLoader(path)


def unresolved(name: str | None, *choices: str) -> dict[str, Any]:
    """A config without Hydra's own node, which takes ten times as long to compose as ours."""
    composer = cast(ConfigLoaderImpl, loader())
    parsed = OverridesParser.create().parse_overrides(list(choices))
    repository = CachingConfigRepository(composer.repository)
    files = create_defaults_list(repository, name, parsed, prepend_hydra=False, skip_missing=False)
    config = composer._compose_config_from_defaults_list(files.defaults, repository)
    return cast(dict[str, Any], OmegaConf.to_container(config))


def option_names(group: str) -> list[str]:
    return sorted(set(loader().get_group_options(group)))


def offer_plugins() -> None:
    """Make each selector and data set that has no YAML an option of its group."""
    outside = [each for each in catalogue.plugins() if not each.built_in and each.kind != "metric"]
    for plugin in outside:
        if plugin.name not in option_names(plugin.kind):
            ConfigStore.instance().store(plugin.name, _node(plugin), plugin.kind, provider="plugin")


def _node(plugin: catalogue.Plugin) -> dict[str, Any]:
    try:
        options = options_of(plugin.function)
    except UserError:
        # It is reported when the plugin is used.
        options = {}
    shown = {
        name: without_interpolation(option.default)
        for name, option in options.items()
        if type(option.default) in (bool, int, float, str) and name not in catalogue.SUPPLIED
    }
    return {"name": plugin.name, **shown}
