"""Gives an LLVM IR file line tables that point at its own lines: with-lines.py IN OUT [PART].

With PART, only the text between the line `;--- PART` and the next such line is kept.
"""

import os
import re
import sys

source, output, *part = sys.argv[1:]
lines, metadata = [], []
kept, scope = not part, None


def node(text):
    metadata.append(f"!{1000 + len(metadata)} = {text}")
    return f"!{999 + len(metadata)}"


file = node(f'!DIFile(filename: "{os.path.basename(source)}", directory: "")')
unit = node(
    f"distinct !DICompileUnit(language: DW_LANG_C, file: {file}, emissionKind: LineTablesOnly)"
)
signature = node("!DISubroutineType(types: !{})")
with open(source) as text:
    for number, line in enumerate(text, 1):
        if part and line.startswith(";--- "):
            kept = line.split()[1] == part[0]
        line = re.sub(r"(^|\s);.*", "", line).rstrip() if kept else ""
        if line.startswith("define "):
            scope = node(
                f'distinct !DISubprogram(name: "f", file: {file}, line: {number}, '
                f"type: {signature}, spFlags: DISPFlagDefinition, unit: {unit})"
            )
            line = f"{line[:-1]}!dbg {scope} {{"
        elif line.startswith("  "):
            line += ", !dbg " + node(f"!DILocation(line: {number}, column: 3, scope: {scope})")
        lines.append(line)

version = node('!{i32 2, !"Debug Info Version", i32 3}')
lines += [f"!llvm.dbg.cu = !{{{unit}}}", f"!llvm.module.flags = !{{{version}}}", *metadata]
with open(output, "w") as text:
    text.write("\n".join(lines) + "\n")
