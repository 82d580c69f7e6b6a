"""A user's files: what each is, and whether they agree."""

import re
from dataclasses import dataclass

from checkpoints import read_checkpoint
from document_shapes import version_of
from documents import check_document_against, read_document
from encoding import to_text
from excerpts import Excerpt
from keys import Key
from outcome import require
from proofs import check_proof_against, read_proof

OTHER_PROGRAMS = "xht mht hta svg svgz xml xsl xslt md markdown pdf rtf eml csv tsv xls xlsx doc docx".split()
PAGE_DOCUMENT = re.compile('<script type="application/json" id="memseal-document" data-template="([0-9]+)">([^<]*)</script>')


@dataclass
class File:
    key: Key
    excerpt: Excerpt
    document: dict | None = None

    def check_against(self, log):
        if self.document:
            check_document_against(log, self.document, self.excerpt)
        elif self.excerpt.entries:
            check_proof_against(log, self.excerpt.checkpoint, self.excerpt.entries[0])
        else:
            log.require_on(self.excerpt.head)


def tidy_text(path):
    text = to_text(path.read_bytes(), "file_unknown").removeprefix("\ufeff")
    return "\n".join(line.rstrip(" \t") for line in re.split("\r\n|\r|\n", text)).strip() + "\n"


def check_name(name, text):
    ending = name.rpartition(".")[2].lower() if "." in name else ""
    require(ending not in OTHER_PROGRAMS, "file_misnamed")
    if not text.startswith("<"):
        require(not re.fullmatch("[a-z]?html?", ending), "file_misnamed")
        require("<" not in text or ending in ("", "json", "txt"), "file_misnamed")


def signer_of(text, keys):
    """The key of the line whose origin the text's checkpoint has, or else the last."""
    return next((key for key in keys if key.name in text.split("\n")), keys[-1])


def read_checkpoint_file(text, keys, witnesses):
    key = signer_of(text, keys)
    return File(key, Excerpt(read_checkpoint(text, key, witnesses), [], {}, []))


def read_file(path, given_entry, keys, witnesses):
    text = tidy_text(path)
    require(text.startswith(("c2sp.org/tlog-proof@v1", "memseal/", "{", "<")), "file_unknown")
    check_name(path.name, text)
    if text.startswith("memseal/"):
        return read_checkpoint_file(text, keys, witnesses)
    if text.startswith("c2sp.org/"):
        key = signer_of(text, keys)
        checkpoint, entry = read_proof(text, given_entry, key, witnesses)
        return File(key, Excerpt(checkpoint, [entry], {}, []))
    template = None
    if text.startswith("<"):
        # This vouches for the page's JSON, and for nothing that the page draws.
        carried = PAGE_DOCUMENT.findall(text)
        require(len(carried) == 1, "page_edited")
        template, text = carried[0]
    document, key, excerpt = read_document(text, keys, witnesses)
    require(template in (None, str(version_of(document))), "page_edited")
    return File(key, excerpt, document)


def check_agreement(files):
    roots, leaves = {}, {}
    for file in files:
        for head in [file.excerpt.head, *file.excerpt.prefixes]:
            require(roots.setdefault((file.key, head.size), head.root) == head.root, "fork")
        for entry in file.excerpt.entries:
            require(leaves.setdefault((file.key, entry["seq"]), entry.leaf) == entry.leaf, "fork")
