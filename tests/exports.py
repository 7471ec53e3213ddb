"""Writes small matrices as other programs export them. The tests read them back, and fuzzing starts from them."""

import io
import itertools
import struct

import numpy as np
import scipy.sparse as sp


def saved(save, *arguments, **keywords):
    buffer = io.BytesIO()
    save(buffer, *arguments, **keywords)
    return buffer.getvalue()


def in_lines(words, per_line):
    return "".join("".join(words[i : i + per_line]) + "\n" for i in range(0, len(words), per_line))


def harwell_boeing(a, kind="RUA", has_rhs=False):
    """The fields of indices and of negative values touch."""
    a = sp.csc_matrix(np.tril(a) if kind[1] in "SZ" else a)
    width = len(str(a.shape[0]))
    values = [f"{v:.16E}".replace("E", "D").rjust(23) for v in a.data] if kind[0] != "P" else []
    return (
        f"A title\n{9:14}{1:14}{1:14}{1:14}{int(has_rhs):14}\n{kind:14}{a.shape[0]:14}{a.shape[1]:14}{a.nnz:14}{0:14}\n"
        + f"{'(4I5)':16}{f'(7i{width})':16}(1P,3D23.16)\n"
        + "F             1\n" * has_rhs
        + in_lines([f"{p + 1:5}" for p in a.indptr], 4)
        + in_lines([f"{i + 1:{width}}" for i in a.indices], 7)
        + in_lines(values, 3)
        + " 1.0\n" * has_rhs
    )


def fortran_formatted(a, value_format, per_line, field):
    """Harwell-Boeing, with a skipped column before the indices."""
    a = sp.csc_matrix(a)
    indices = [in_lines([f"{i + 1:5}" for i in part], 8).splitlines() for part in (a.indptr, a.indices)]
    return (
        f"A title\n{9:14}{1:14}{1:14}{1:14}{0:14}\n{'RUA':14}{a.shape[0]:14}{a.shape[1]:14}{a.nnz:14}{0:14}\n"
        + f"{'(1X,8I5)':16}{'(1X,8I5)':16}{value_format}\n"
        + "".join(f" {line}\n" for part in indices for line in part)
        + in_lines([field(value) for value in a.data], per_line)
    )


def entries(a):
    return [(i, j, float(a[i, j])) for j in range(a.shape[1]) for i in range(a.shape[0]) if a[i, j]]


def triplets(a, base=1, separator=" "):
    return "".join(f"{i + base}{separator}{j + base}{separator}{v!r}\n" for i, j, v in entries(a))


def abaqus(a, labels):
    return "".join("{},{}, {},{}, {:.16e}\r\n".format(*labels[i], *labels[j], v) for i, j, v in entries(a))


def dmig(name, a, labels, form=6, fields="large"):
    def card(first, words):
        if fields == "free":
            return ",".join([first, *map(str, words)]) + "\n"
        return f"{first:8}" + "".join(str(word).rjust(64 // len(words)) for word in words) + "\n"

    def real(value):
        return f"{value:.9E}".replace("E", "D") if fields == "large" else f"{value:.2E}".replace("E", "")

    a = np.tril(a) if form == 6 else a
    text = "$ a comment\n" + card("DMIG", [name, 0, form, 2, 0, "", "", a.shape[1]])
    for j, column in itertools.groupby(entries(a), key=lambda entry: entry[1]):
        words = [name, *((j + 1, 0) if form == 9 else labels[j]), ""]
        words += [word for i, _, v in column for word in (*labels[i], real(v), "")]
        first, more, count = ("DMIG*", "*", 4) if fields == "large" else ("DMIG", "+", 8)
        words += [""] * (-len(words) % count)
        text += "".join(card(more if p else first, words[p : p + count]) for p in range(0, len(words), count))
    return text


def op4_columns(a, layout, words_per_number):
    """Each column's three integers, and its strings, which are lists of integers and of values."""
    for j in range(a.shape[1]):
        rows = np.flatnonzero(a[:, j])
        if rows.size and layout == "dense":
            yield [j + 1, rows[0] + 1, rows[-1] + 1 - rows[0]], [([], a[rows[0] : rows[-1] + 1, j])]
        elif rows.size:
            strings = []
            for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
                length = words_per_number * run.size + 1
                strings.append(([length, run[0] + 1] if layout == "big" else [run[0] + 1 + 65536 * length], a[run, j]))
            yield [j + 1, 0, sum(len(head) + words_per_number * v.size for head, v in strings)], strings
    yield [a.shape[1] + 1, 1, 1], [([], np.ones(1))]


def op4_text(name, a, layout):
    def integers(numbers):
        return in_lines([f"{n:8}" for n in numbers], 3)

    text = f"{a.shape[1]:8}{a.shape[0] * (-1 if layout == 'big' else 1):8}{2:8}{2:8}{name:8}1P,3E23.16\n"
    for head, strings in op4_columns(a, layout, 2):
        text += integers(head) + "".join(integers(h) + in_lines([f"{x:23.16E}" for x in v], 3) for h, v in strings)
    return text


def op4_binary(name, a, layout, order="<", word=4, real=8):
    def record(body):
        return struct.pack(order + "i", len(body)) + body + struct.pack(order + "i", len(body))

    def integers(numbers):
        return np.array(numbers, f"{order}i{word}").tobytes()

    shape = [a.shape[1], a.shape[0] * (-1 if layout == "big" else 1)]
    content = record(integers([*shape, 2, real // 4]) + name.ljust(2 * word).encode())
    for head, strings in op4_columns(a, layout, real // word):
        body = b"".join(integers(h) + v.astype(f"{order}f{real}").tobytes() for h, v in strings)
        content += record(integers(head) + body)
    return content


def petsc(a, index=">i4", scalar=">f8"):
    if a.ndim == 1:
        return np.array([1211214, a.size], index).tobytes() + a.astype(scalar).tobytes()
    a = sp.csr_matrix(a)
    integers = np.r_[1211216, a.shape, a.nnz, np.diff(a.indptr), a.indices]
    return integers.astype(index).tobytes() + a.data.astype(scalar).tobytes()
