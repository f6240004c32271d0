"""What the checks need to know about a shared library, be it ELF or Mach-O."""

from dataclasses import dataclass
from pathlib import Path

import lief

PAGE_BYTES = 16384

lief.logging.disable()


class BadArtefact(Exception):
    """A file cannot be read as what its name or its package says it is."""


@dataclass(frozen=True)
class Binary:
    """A library for one processor."""

    content: bytes
    processor: str  # "arm64", "x86_64", or another in lower case.
    system: str  # "linux", "android", "macos", "ios", "iossimulator" and so on.
    own_name: str  # What programs linked with it will ask the loader for.
    exports: frozenset[str]
    needs: tuple[str, ...]
    misaligned: tuple[str, ...]  # The segments that do not suit 16 KB pages.
    debris: tuple[str, ...]  # What stripping would remove.
    minimum_os: str = ""


def read_binaries(path: Path) -> list[Binary]:
    """One for each processor in the file."""
    content = path.read_bytes()
    if lief.is_elf(str(path)) and (elf := lief.ELF.parse(str(path))):
        return [_from_elf(elf, content)]
    if lief.is_macho(str(path)) and (fat := lief.MachO.parse(str(path))):
        return [_from_mach_o(part, content) for part in fat]
    raise BadArtefact("is not an ELF or Mach-O file")


def _from_elf(elf: lief.ELF.Binary, content: bytes) -> Binary:
    if elf.header.file_type != lief.ELF.Header.FILE_TYPE.DYN:
        raise BadArtefact("is not a shared library")
    if elf.eof_offset > len(content) or not elf.sections:
        raise BadArtefact("is truncated")
    sections = [str(section.name) for section in elf.sections]
    names = [
        entry for entry in elf.dynamic_entries if isinstance(entry, lief.ELF.DynamicSharedObject)
    ]
    return Binary(
        content=content,
        processor=elf.header.machine_type.name.lower().replace("aarch64", "arm64"),
        system="android" if ".note.android.ident" in sections else "linux",
        own_name=str(names[0].name) if names else "",
        exports=frozenset(
            str(symbol.name)
            for symbol in elf.dynamic_symbols
            if symbol.shndx != 0 and symbol.binding != lief.ELF.Symbol.BINDING.LOCAL
        ),
        needs=tuple(map(str, elf.libraries)),
        misaligned=tuple(
            f"{segment.virtual_address:#x}"
            for segment in elf.segments
            if segment.type == lief.ELF.Segment.TYPE.LOAD
            and (
                segment.alignment < PAGE_BYTES
                or (segment.virtual_address - segment.file_offset) % PAGE_BYTES
            )
        ),
        debris=tuple(name for name in sections if name.startswith((".symtab", ".debug_"))),
    )


def _from_mach_o(part: lief.MachO.Binary, whole_file: bytes) -> Binary:
    names = [entry for entry in part.libraries if entry.command.name == "ID_DYLIB"]
    if not names or not (version := part.build_version):
        raise BadArtefact("is not a shared library that names its platform")
    size = max(segment.file_offset + segment.file_size for segment in part.segments)
    content = whole_file[part.fat_offset : part.fat_offset + size]
    if len(content) < size:
        raise BadArtefact("is truncated")
    processor = part.header.cpu_type.name.lower()
    # Intel simulators have 4 KB pages.
    page_bytes = 4096 if processor == "x86_64" else PAGE_BYTES
    table = part.dynamic_symbol_command
    local_count = table.nb_local_symbols if table else 0
    return Binary(
        content=content,
        processor=processor,
        system=version.platform.name.lower().replace("_", ""),
        own_name=names[0].name,
        exports=frozenset(str(symbol.name).removeprefix("_") for symbol in part.exported_symbols),
        needs=tuple(entry.name for entry in part.libraries if entry.command.name != "ID_DYLIB"),
        misaligned=tuple(
            str(segment.name)
            for segment in part.segments
            if segment.virtual_address % page_bytes or segment.file_offset % page_bytes
        ),
        # Apple's strip leaves one marker of its own.
        debris=(f"{local_count} local symbols",) if local_count > 1 else (),
        minimum_os=".".join(map(str, version.minos[:2])),
    )
