"""The `serve` and `report` commands."""

import click

COMMANDS: list[click.Command] = []
