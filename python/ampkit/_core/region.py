"""Context managers that are decorators too."""

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


class Region:
    """Keeps no state of its own while it is open, so one object can nest and serve many threads."""

    def __enter__(self) -> Any:
        raise NotImplementedError

    def __exit__(self, *exception: object) -> None:
        raise NotImplementedError

    def __call__(self, function: F) -> F:
        if inspect.isgeneratorfunction(function):
            return cast(F, self._around_generator(function))

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        return cast(F, wrapper)

    def _around_generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The region is open while the generator runs, and not between its yields."""

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            inner = function(*args, **kwargs)
            resume, argument = inner.send, None
            while True:
                try:
                    with self:
                        value = resume(argument)
                except StopIteration as end:
                    return end.value
                try:
                    resume, argument = inner.send, (yield value)
                except BaseException as error:
                    resume, argument = inner.throw, error

        return wrapper
