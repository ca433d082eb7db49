"""A TFDS builder that needs no TensorFlow. It turns one published file into array records in the cache."""

import contextlib
import io
import logging
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import filelock
import numpy as np
import tensorflow_datasets as tfds

from sentjax.errors import UserError
from sentjax.storage import cache_dir, digest
from sentjax.types import Tree

log = logging.getLogger(__name__)

# TFDS otherwise asks Google's servers about every data set that it has not prepared yet.
tfds.core.utils.gcs_utils._is_gcs_disabled = True
tfds.disable_progress_bar()

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, UnicodeError)


class SentjaxRecords(tfds.core.GeneratorBasedBuilder):
    """Making one prepares the records, unless the cache has them. The arguments are as in `Published`."""

    VERSION = tfds.core.Version("1.1.0")

    def __init__(
        self,
        path: Path,
        parse: Callable[[Path], Mapping[str, Iterable[Tree]]],
        class_names: Sequence[str],
        features: Mapping[str, tuple[None, ...]],
    ) -> None:
        self._path, self._parse = path, parse
        self._features = {"text": tfds.features.Text(), "label": tfds.features.ClassLabel(names=class_names)}
        for name, shape in features.items():
            self._features[name] = tfds.features.Tensor(shape=shape, dtype=np.int64)

        stat = path.stat()
        folder = cache_dir("tfds") / digest(str(path.resolve()), stat.st_size, stat.st_mtime_ns, parse.__qualname__)
        # A builder notes at once what is prepared, so it must not be made while another process is preparing.
        with filelock.FileLock(folder.with_name(".lock")), contextlib.redirect_stdout(io.StringIO()):
            super().__init__(data_dir=str(folder), file_format="array_record")
            self.download_and_prepare(download_config=tfds.download.DownloadConfig(try_download_gcs=False))

    def rows(self, part: str) -> list[Tree]:
        """A part's rows, in TFDS's fixed shuffled order."""
        source = self.as_data_source(part)
        return source.__getitems__(range(len(source)))

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(self._features))

    def _split_generators(self, dl_manager: object) -> dict[str, Iterator[tuple[int, Tree]]]:
        log.info("Preparing %s, which happens once.", self._path.name)
        try:
            parts = self._parse(self._path)
        except _DAMAGE as error:
            raise UserError(f"{self._path} is truncated or damaged ({error}); delete or replace it.") from error
        return {part: self._generate_examples(rows) for part, rows in parts.items()}

    def _generate_examples(self, rows: Iterable[Tree]) -> Iterator[tuple[int, Tree]]:
        yield from enumerate(rows)
