"""Tables and graphs, as people, scripts and spreadsheets save them."""

import ctypes
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from exports import saved

import ritz
from ritz._library import Call, c, host_view, texts


def values(call, matrix):
    array = np.empty((c.ritz_matrix_rows(matrix), c.ritz_matrix_columns(matrix)))
    call.check(c.ritz_matrix_to_dense(matrix, array.ctypes.data))
    return array.tolist()


def integers(address, count):
    return host_view(address, (count,), np.int64, None).tolist() if address and count else []


@pytest.fixture
def write(tmp_path):
    def run(content, name):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return bytes(tmp_path / name)

    return run


@pytest.fixture
def table(write):
    def run(content, columns=None, name="t.csv", format=None):
        result = ctypes.POINTER(c.ritz_table)()
        with Call("cpu") as call:
            call.callback(c.ritz_table_free, result)
            call.check(c.ritz_table_read(call.context, write(content, name), format, columns, result))
            t = result.contents
            rows = values(call, t.matrix)
            return SimpleNamespace(
                values=rows,
                sparse=c.ritz_matrix_is_sparse(t.matrix),
                titles=texts(t.column_names, len(rows[0])),
                rows=integers(t.row_numbers, len(rows)),
                names=texts(t.row_names, len(rows)),
                text=texts(t.text_columns, t.text_column_count),
                gaps=integers(t.gap_rows, t.gap_count),
                notes=" ".join(texts(t.notes, t.note_count)),
            )

    return run


@pytest.fixture
def graph(write):
    def run(content, name="g.txt", format=None):
        result = ctypes.POINTER(c.ritz_graph)()
        with Call("cpu") as call:
            call.callback(c.ritz_graph_free, result)
            call.check(c.ritz_graph_read(call.context, write(content, name), format, result))
            g = result.contents
            a = values(call, g.matrix)
            names = texts(g.names, len(a))
            assert np.array_equal(a, np.transpose(a))
            edges = {"-".join(sorted([names[i], names[j]])): a[i][j] for i, j in zip(*np.nonzero(a), strict=True)}
            notes = " ".join(texts(g.notes, g.note_count))
            return SimpleNamespace(edges=edges, names=names, ids=integers(g.ids, len(a)), notes=notes)

    return run


CLEAN = "name,x,y\nAnn,1234.5,-2\nBob,0.25,3000\nCy,7.125,4\n"
VALUES = [[1234.5, -2], [0.25, 3000], [7.125, 4]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",\n") + ",,,\n\n",
        CLEAN.replace("\n", "\n  \n,,\n# a remark\n"),
        '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
        CLEAN.replace("Bob", '"Bob, ""B""\n# 2;3"').replace("Cy", 'C"y'),
        CLEAN.replace("Bob", "#Bob").replace("Ann", "Zoë").encode("cp1252"),
        "Report 2024,,\n,,\nSamples:,3,\n" + CLEAN,
        "Exported by me, on Monday\n,Size,\n" + CLEAN.replace("y\n", "y\n,mm,m2\n", 1),
        CLEAN + "Total,1241.875,3002\n\nSource: our own measurements\n",
        CLEAN.replace("1234.5", '"1,234.5"').replace("3000", '"3,000"').replace("-", "\u2212"),
        CLEAN.replace("1234.5", "+0.12345D+04"),
        CLEAN.replace("y\n", "y\n,$,-\n", 1),
        "sep=;\n" + GERMAN,
        GERMAN.replace("1234", "1.234").replace("3000", "3.000"),
        GERMAN.replace("1234", "1\xa0234"),
        GERMAN.replace("1234", "1\xa0234").encode("cp1252"),
        GERMAN.replace(";", " "),
        CLEAN.replace("name,", "").replace(",", "\t"),
        "```\n" + CLEAN + "```\n",
    ],
)
def test_a_table_as_it_is_saved(table, content):
    t = table(content)
    assert (t.values, t.titles, t.gaps, len(t.text)) == (VALUES, ["x", "y"], [], 1)


@pytest.mark.parametrize(
    ("content", "titles", "wanted"),
    [
        ("1,2\n3,4\n", ["1", "2"], [[1, 2], [3, 4]]),
        ("5\n6\n", ["1"], [[5], [6]]),
        ("1,5;2,5\n3,5;4\n", ["1", "2"], [[1.5, 2.5], [3.5, 4]]),
        ("1,5 2,5\n3,5 4,5\n", ["1", "2"], [[1.5, 2.5], [3.5, 4.5]]),
        ("a;b\n1,234;2\n", ["a", "b"], [[1.234, 2]]),
        ("# a,b\n1.234,2\n", ["a", "b"], [[1.234, 2]]),
        ("My data\n\n1,2\n3,4\n", ["1", "2"], [[1, 2], [3, 4]]),
        (",a,b\n0,5,6\n1,7,8\n", ["a", "b"], [[5, 6], [7, 8]]),
        (",0,1\n0,5,6\n1,7,8\n", ["0", "1"], [[5, 6], [7, 8]]),
        ("0,1,2\n.5,1.5,2.25\n", ["0", "1", "2"], [[0.5, 1.5, 2.25]]),
        ("land,2019,2020\nA,5,6\nB,7,8\n", ["2019", "2020"], [[5, 6], [7, 8]]),
        ("0,1,2\n5,6,8\n", ["1", "2", "3"], [[0, 1, 2], [5, 6, 8]]),
    ],
)
def test_where_the_titles_are(table, content, titles, wanted):
    t = table(content)
    assert (t.titles, t.values) == (titles, wanted)


def test_the_titles_can_be_declared(table):
    assert table("1,2\n3,4\n", format=b"csv-header").values == [[3, 4]]
    assert table("2019,2020\n3,4\n", format=b"csv-no-header").values == [[2019, 2020], [3, 4]]


def test_what_is_left_out_is_named(table):
    content = 'Title\nid,x,y,z,void\n"a ""b""",1,NA,3,\nc,4,5,6,\nd,#DIV/0!,8,9,\ne,1,2\nTotal,6,15,18,\n'
    t = table(content)
    assert (t.values, t.rows, t.gaps, t.text, t.names) == ([[4, 5, 6]], [2], [1, 3, 4], ["id"], ["c"])
    assert all(words in t.notes for words in ("Line 1 was left out", "Line 7 was left out", "void"))
    t = table(content, b"Z,2")
    assert (t.values, t.gaps, t.text, t.names) == ([[3, 1], [6, 4]], [3, 4], [], ['a "b"', "c"])


@pytest.mark.parametrize(
    ("columns", "wanted"), [("2-3", [2, 3]), ("a-b, 1", [3, 1]), ("b-", [2, 3, 4]), ('"c,d"', [4])]
)
def test_columns_by_number_title_and_range(table, columns, wanted):
    assert table('a,b,a-b,"c,d"\n1,2,3,4\n', columns.encode()).values == [wanted]


@pytest.mark.parametrize("save", [np.save, lambda file, a: sp.save_npz(file, sp.csr_matrix(a))])
def test_a_matrix_file_is_a_table_of_its_own_kind(table, save):
    t = table(saved(save, np.arange(6.0).reshape(2, 3)), b"3,1", "t")
    assert (t.values, t.titles, t.rows, t.sparse) == ([[2, 0], [5, 3]], ["3", "1"], [1, 2], save is not np.save)


def test_a_long_table_is_judged_by_all_its_rows(table):
    rows = [f"{i},{i % 7},\n" for i in range(9000)]
    rows[7777] = "1,2,3\n"
    assert table("a,b,c\n" + "".join(rows)).values == [[1, 2, 3]]
    rows[5000] = rows[8000] = "1,x,\n"
    with pytest.raises(ritz.InputError, match="line 5002: 'x' in column 2"):
        table("a,b,c\n" + "".join(rows))


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        (CLEAN.replace("1234.5", "ca. 1234"), None, r"line 2: 'ca. 1234' in column 2 \(x\) is not a number"),
        (CLEAN.replace("0.25", "inf"), None, "line 3: 'inf' .* not finite"),
        (CLEAN.replace("-2", "(2)"), None, "line 2: .* minus sign"),
        (CLEAN.replace(".", ","), None, "line 2: the row has 4 cells, but the titles are 3"),
        ('a,b\n"1,234",5\n', None, "line 2: '1,234' .* thousands"),
        ("x\n1,5\n2,5\n", None, "decimal comma"),
        ("1 2 3\n4 5\n6 7 8\n", None, "line 2: the row has 2 cells"),
        ("a,b\n1,\n,2\n", None, "every row has a gap"),
        ("a,b\n", None, "no column holds numbers"),
        ("\n\n", None, "no data"),
        (CLEAN, b"name", "line 2: 'Ann'"),
        (CLEAN, b"2-9", "no column '2-9'"),
        (CLEAN, b"3-2", "backwards"),
        (CLEAN, b"x,2", "twice"),
        ("a,a\n1,2\n", b"a", "several columns"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, content, columns, cause):
    with pytest.raises(ritz.InputError, match=cause):
        table(content, columns)


EDGES = {"3-7": 2.5, "10-7": 1}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", "# a graph\n% more\n7 3 2.5\n7\t10 1\n3 7 2\n3 3 9\n"),
        ("g.txt", "7 3 2.5\n7 10\n"),
        ("g.txt", "7.000e+00 3.000e+00 2.5e+00\n7.000e+00 1.000e+01 1e+00\n"),
        ("g.txt", "7 3 {'color': 1, 'weight': 2.5}\n7 10 {}\n"),
        ("g.txt", "7 3 2.5 1700000000\n7 10 1 1700000001\n"),
        ("g.csv", "\ufeffMy graph;;\r\n;;\r\nvon;nach;Gewicht\r\n7;3;2,5\r\n;;\r\n7;10;1\r\nSumme;;3,5\r\n"),
        ("g.csv", "km,v,u\n2.5,3,7\n1,7,10\n"),
        ("g.csv", "u,v,length\n,,km\n7,3,2.5\n7,10,1\n"),
        ("g.csv", "Weight,Type,Target,Source\n2.5,a,3,7\n1,b,7,10\n"),
        ("g.csv", ",source,target,year,weight\n0,7,3,1999,2.5\n1,7,10,2001,1\n"),
    ],
)
def test_an_edge_list_as_it_is_saved(graph, name, content):
    g = graph(content, name)
    assert (g.edges, g.ids, g.names) == (EDGES, [3, 7, 10], ["3", "7", "10"])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ('source,target\n"Lee, Ann",Bo B\nBo B,Zoë\n', ["Lee, Ann", "Bo B", "Zoë"]),
        ("1 007\n007 7\n", ["1", "007", "7"]),
        ("a 1\n1 2\n", ["a", "1", "2"]),
        ("sum part 1\nmean sum 1\n", ["sum", "part", "mean"]),
        (b"a\tb\xe9\nb\xe9\tb\xe8\n", ["a", "b\\xe9", "b\\xe8"]),
        ("-5 9007199254740992\n9007199254740992 9007199254740993\n", ["-5", "9007199254740992", "9007199254740993"]),
    ],
)
def test_vertices_keep_their_own_names(graph, content, names):
    g = graph(content)
    assert g.names == names
    assert list(g.edges.values()) == [1, 1]


@pytest.mark.parametrize("other", ["ZOë", "Zoë.", "Zoe\u0308", "\uff3aoë"])
def test_names_that_look_alike_are_pointed_out(graph, other):
    assert "almost alike" not in graph("a Zoë\nb a\n").notes
    assert f"'Zoë' and '{other}'" in graph(f"a Zoë\n{other} a\n").notes


def test_unknown_titles_above_names_are_pointed_out(graph):
    assert "csv-header" in graph("person,friend\na,b\nb,c\n").notes
    assert graph("person,friend\na,b\nb,c\n", format=b"csv-header").names == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.graph", "% METIS\n4 2 1\n2 5\n1 5 4 6\n\n2 6\n"),
        ("g.graph", "4 2 111 2\n1 1 1 2 5\n1 1 1 1 5 4 6\n1 1 1\n1 1 1 2 6"),
        ("g.csv", "0,5,0,0\n5,0,0,6\n0,0,0,0\n0,6,0,0\n"),
        ("g", "%%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 5\n4 2 6\n"),
    ],
)
def test_graphs_that_number_their_vertices(graph, name, content):
    g = graph(content, name)
    assert (g.edges, g.ids) == ({"1-2": 5, "2-4": 6}, [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.txt", "1 2\n2 3\n3\n", "line 3: an edge needs two vertices"),
        ("g.txt", "1 2 1\n2 3 -1\n", "line 2: the weight -1 is negative"),
        ("g.txt", "1 2 1\n2 3 x\n3 4 1\n", "line 2: 'x'"),
        ("g.csv", "from,to,weight\n1,2,1\n2,3,\n", "line 3: the edge has no weight"),
        ("g.csv", "from,to,weight\n1,2,1,5\n", "line 2: the row has 4 cells"),
        ("g.txt", "1 2 3 4 5\n2 1\n3 1\n4 1\n5 1 2\n2 5\n", "lists of neighbours"),
        ("g.graph", "3 2\n2\n1 3\n", "truncated"),
        ("g.graph", "2 1\n2\n3\n", "line 3: the vertex 3 is out of range"),
        ("g.npy", saved(np.save, np.ones((2, 3))), "square"),
    ],
)
def test_a_bad_graph_is_refused_with_its_cause(graph, name, content, cause):
    with pytest.raises(ritz.InputError, match=cause):
        graph(content, name)


def test_names_stay_text_in_a_written_table(tmp_path):
    def words(*items):
        return (ctypes.c_char_p * len(items))(*items)

    headings = c.ritz_headings(words(b"a,b"), 1, words(b"name"), words(b"=1+1", b"-5", b'say "x"\n'))
    numbers = np.array([100000, 0.1, -0.0])
    with Call("cpu") as call:
        call.check(c.ritz_table_write(call.context, 3, 1, numbers.ctypes.data, headings, bytes(tmp_path / "t.csv")))
    assert (tmp_path / "t.csv").read_text() == 'name,"a,b"\n\'=1+1,100000\n-5,0.1\n"say ""x""\n",-0\n'


@pytest.mark.parametrize("title", ["date", "Order_Date", "StartDate", "DAY"])
def test_dates_saved_as_numbers_are_left_out(table, graph, title):
    content = f"a,b,{title}\n1,2,45352\n2,3,45353.5\n3,1,45360\n"
    assert table(content).values == [[1, 2], [2, 3], [3, 1]]
    assert table(content, b"1,3").values[0] == [1, 45352]
    assert graph(content, "g.csv").edges == {"1-2": 1, "2-3": 1, "1-3": 1}


def test_numbers_that_only_look_like_dates_are_used(table):
    found = table("a,candidates\n1,45352\n2,45353\n3,45360\n")
    assert found.values[0] == [1, 45352]
    assert "dates" in found.notes
    assert table("a,day\n1,5\n2,6\n3,8\n").values[0] == [1, 5]


def test_one_id_in_two_spellings(graph):
    assert graph("from,to\n0E+00,1\n1E+00,2\n2E+00,0\n", "g.csv").ids == [0, 1, 2]
    assert "almost alike" in graph("from\tto\n1,001\t1002\n1,002\t1001\n", "g.tsv").notes
    ring = "from,to\n" + "".join(f"{i},{i + 1}\n" for i in range(9))
    assert "'x9' is not" in graph(ring + "x9,0\n", "g.csv").notes
    with pytest.raises(ritz.InputError, match=r"line 11.*missing"):
        graph(ring + "NaN,0\n", "g.csv")
