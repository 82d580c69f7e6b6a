"""What a folder holds: bundles or tiles, and statements of succession."""

from contextlib import suppress
from functools import partial

from bundles import Bundle, check_sequence, read_bundle
from checkpoints import read_checkpoint
from encoding import NOT_JSON, peek_json, to_text
from entries import Entry
from outcome import Fault, require

TILE_WIDTH = 256
HEARTBEAT = "heartbeat.json"


def may_be_bundle(data):
    claimed = peek_json(data.decode(errors="replace"))
    if not isinstance(claimed, dict):
        return claimed is NOT_JSON
    return "forgets" in claimed or str(claimed.get("format")).startswith("memseal-l3/")


def tile_name(index):
    groups = f"{index:,}".split(",")
    return "/".join([*(f"x{group:0>3}" for group in groups[:-1]), f"{groups[-1]:0>3}"])


def split_tile(data, width):
    entries = []
    while data:
        end = 2 + int.from_bytes(data[:2], "big")
        require(end <= len(data), "tile_malformed")
        entries.append(data[2:end])
        data = data[end:]
    require(len(entries) == width, "tile_malformed")
    return entries


class Folder:
    def __init__(self, path):
        self.path = path
        self.bundle_files = [file for file in self.files("*.json") if may_be_bundle(file.read_bytes())]
        self.is_tiles = (path / "checkpoint").is_file() and all(file.name == HEARTBEAT for file in self.bundle_files)

    def files(self, pattern):
        return sorted(file for file in self.path.glob(pattern) if file.is_file() and not file.name.startswith("."))

    def statement_words(self):
        files = self.files("log.succession" if self.is_tiles else "*.succession")
        return [word.decode(errors="replace") for file in files for word in file.read_bytes().split()]

    def read_tile(self, index, width):
        full = self.path / "tile/entries" / tile_name(index)
        partial_tile = full.with_suffix(".p") / str(width)
        if width < TILE_WIDTH and partial_tile.is_file():
            return split_tile(partial_tile.read_bytes(), width)
        require(full.is_file(), "tile_missing")
        return split_tile(full.read_bytes(), TILE_WIDTH)[:width]

    def read_tiles(self, key, witnesses):
        note = to_text((self.path / "checkpoint").read_bytes(), "checkpoint_malformed")
        bundle = Bundle(read_checkpoint(note, key, witnesses), [])
        for start in range(0, bundle.head.size, TILE_WIDTH):
            tile = self.read_tile(start // TILE_WIDTH, min(TILE_WIDTH, bundle.head.size - start))
            bundle.entries.extend(map(Entry, tile))
        check_sequence(bundle)
        return bundle

    def readers(self):
        def read_file(file, key, witnesses):
            return read_bundle(to_text(file.read_bytes(), "not_a_bundle"), key, witnesses)

        return [partial(read_file, file) for file in self.bundle_files] + ([self.read_tiles] if self.is_tiles else [])

    def bundles(self, key, witnesses):
        return [read(key, witnesses) for read in self.readers()]

    def sound_bundles(self, key, witnesses):
        """For a key that was succeeded: whatever a thief added with it is no fault."""
        sound = []
        for read in self.readers():
            with suppress(Fault):
                sound.append(read(key, witnesses))
        return sound

    def origins(self):
        """The logs that its checkpoints claim to be of."""
        notes = [(self.path / "checkpoint").read_text(errors="replace")] if self.is_tiles else []
        for file in self.bundle_files:
            with suppress(KeyError, TypeError):
                notes.append(str(peek_json(file.read_text(errors="replace"))["log"]["checkpoint"]))
        return {note.partition("\n")[0] for note in notes}
