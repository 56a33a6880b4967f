import importlib.metadata
import re
import warnings


class ThreadmapError(Exception):
    """The kernel could not be run. A fault in one that did run is a finding, and raises nothing."""


def require_version(package: str, oldest: tuple[int, int], newest_tried: tuple[int, int]) -> None:
    """Compiling with no GPU leans on a framework's internals, which differ between versions."""
    wanted = "{}.{} to {}.{}".format(*oldest, *newest_tried)
    try:
        version = importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        raise ThreadmapError(f"this kernel needs the package {package}, at a version from {wanted}") from None
    numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    if numbers < oldest or numbers[0] > newest_tried[0]:
        raise ThreadmapError(f"{package} {version} is not supported; versions {wanted} are")
    if numbers > newest_tried:
        warnings.warn(f"threadmap has been tried with {package} {wanted}, and this is {version}", stacklevel=2)
