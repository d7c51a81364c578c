"""What Typer does not parse: options of several values, lists of codes and class names."""

from typing import Any

from typer.core import TyperCommand

from pointsure.core.errors import InputError


class TakesPairs(TyperCommand):
    """Typer cannot repeat an option of two values, so each value gets a ``--pair`` of its own."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for at in reversed([at for at, word in enumerate(args) if word.split("=")[0] == "--pair"]):
            second = at + 1 + (args[at] == "--pair")
            if second >= len(args) or args[second].startswith("-"):
                ctx.fail("--pair takes two paths: the scan, and then its reference.")
            args = [*args[:second], "--pair", *args[second:]]
        return super().parse_args(ctx, args)


_SEVERAL = ("--reference", "--test", "--unlabelled", "--unlabeled")


class TakesSeveral(TyperCommand):
    """In ``scan.laz --reference tiles/*.laz``, every tile is a reference, and none is the scan."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled, option = [], None
        for at, word in enumerate(args):
            if word.startswith("-"):
                # Before the main input has come, a second value must be that input.
                several = word in _SEVERAL and not args[0].startswith("-")
                option = word if several else None
            elif option and args[at - 1] != option:
                spelled.append(option)
            spelled.append(word)
        return super().parse_args(ctx, spelled)


def words_of(text: str) -> list[str]:
    return text.replace(",", " ").replace(";", " ").split()


def codes_from(option: str, texts: list[str] | None) -> tuple[int, ...]:
    text = ",".join(texts or ())
    try:
        return tuple(map(int, words_of(text)))
    except ValueError:
        raise InputError(f"{option} is {text!r}. Give whole numbers, as in 2,6.") from None


def class_names_from(text: str | None) -> dict[int, str]:
    try:
        pairs = (pair.split("=", 1) for pair in (text or "").split(",") if pair.strip())
        return {int(code): name.strip() for code, name in pairs}
    except ValueError:
        raise InputError(
            f"--class-names is {text!r}. Give codes and names, as in 1=floor,2=wall."
        ) from None
