"""Strictly checked TOML files."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import tomli
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.fields import FieldInfo

from helmsight.core.errors import ConfigError
from helmsight.core.paths import read_settings_text


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context["folder"] / path) if info.context else path


NearbyPath = Annotated[Path, AfterValidator(_beside_the_file)]
"""A path that is relative to the file which names it."""


class Settings(BaseModel):
    """A table in which an unknown key is an error that suggests the nearest known one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def known_keys(cls) -> Mapping[str, FieldInfo]:
        return cls.model_fields

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, table: Any) -> Any:
        known = cls.known_keys()
        for key in table if isinstance(table, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key {key!r}. {suggest(key, list(known))}")
            if isinstance(table[key], bool) and known[key].annotation is not bool:
                raise ValueError(f"{key} cannot be true or false. Give a number or text.")
        return table


class Versioned(Settings):
    """A file that users keep. docs/formats.md lists them."""

    format: int = 1

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, table: Any) -> Any:
        """Runs before the check of the keys, since a newer format may have new ones."""
        known = cls.model_fields["format"].default
        if isinstance(table, dict) and str(table.get("format", known)) != str(known):
            raise ValueError(
                f"it has format {table['format']!r}, and this Helmsight reads format {known}. "
                "Upgrade Helmsight."
            )
        return table


def suggest(word: str, known: list[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(known)}."


Schema = TypeVar("Schema", bound=Settings)


def chosen_by(key: str, schemas: Mapping[str, type[Schema]]) -> BeforeValidator:
    """For a table whose `key` says which of the schemas it has. The first is the default."""

    def validate(table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, dict):
            return table
        choice = str(table.get(key, next(iter(schemas))))
        if choice not in schemas:
            raise ValueError(f"there is no {key} {choice!r}. {suggest(choice, list(schemas))}")
        for stray in table.keys() - schemas[choice].model_fields.keys():
            if any(stray in schema.model_fields for schema in schemas.values()):
                raise ValueError(f"{stray} means nothing to {choice}. Remove it.")
        return schemas[choice].model_validate(table, context=info.context)

    return BeforeValidator(validate)


def load_toml(path: Path, schema: type[Schema]) -> Schema:
    try:
        table = tomli.loads(read_settings_text(path))
    except tomli.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}. Correct that line.") from error
    try:
        return schema.model_validate(table, context={"folder": path.parent})
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            problem = "this key is required. Add it."
        raise ConfigError(": ".join(filter(None, [str(path), place, problem]))) from error
