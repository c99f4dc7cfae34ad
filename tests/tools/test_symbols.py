import pytest
from samples import SAMPLES

from filelens.read.outline import engine

SHOP = """\
class Cart:
    @cached
    def total(self):
        return 1

class Order:
    def total(self):
        def total():
            return 2
        return total()
"""


def numbers(result):
    return [int(line.split("\t")[0]) for line in result.lines]


def test_a_symbol_is_its_lines_in_the_usual_format(serve):
    client = serve({"shop.py": SHOP})
    result = client.ok("read_file", path="shop.py", symbol="Cart.total")
    assert result.text == client.ok("read_file", path="shop.py", offset=1, length=3).text
    assert client.ok("read_file", path="shop.py", symbol="Cart.total", lineno=False).lines == SHOP.split("\n")[1:4]


def test_several_of_one_name_are_all_given_once_and_listed(serve):
    result = serve({"shop.py": SHOP}).ok("read_file", path="shop.py", symbol="total")
    assert numbers(result) == [2, 3, 4, 7, 8, 9, 10]
    assert result.note == "[3 definitions: Cart.total 2-4, Order.total 7-10, Order.total.total 8-9]"


@pytest.mark.parametrize(
    ("name", "symbol", "first", "last"),
    [
        ("cart.h", "Cart::first", 8, 11),
        ("cart.h", "shop::Cart::total", 5, 5),
        ("cart.h", "operator==", 6, 6),
        ("cart.go", "(*Cart).Total", 12, 15),
        ("cart.rb", "Cart#empty?", 4, 5),
        ("cart.js", "Cart.#clear", 3, 3),
        ("cart.js", "total()", 6, 9),
        ("cart.rs", "Cart", 1, 4),
        ("cart.rs", "Cart::total", 7, 8),
        ("Cart.cs", "Web.Cart.Total", 5, 6),
        ("cart.md", "v1.2", 14, 14),
        ("cart.md", "## In C#", 10, 14),
    ],
)
def test_names_as_each_language_writes_them(serve, name, symbol, first, last):
    result = serve({name: SAMPLES[name][0]}).ok("read_file", path=name, symbol=symbol)
    assert numbers(result) == list(range(first, last + 1))


@pytest.mark.parametrize("symbol", ["totl", "Basket.total", "TOTAL"])
def test_a_miss_offers_the_nearest_names(serve, symbol):
    text = serve({"shop.py": SHOP}).refused("read_file", path="shop.py", symbol=symbol).text
    assert "Cart.total, Order.total" in text and "outline=true" in text


def test_an_outline_shows_nesting_ranges_and_signatures(serve):
    client = serve({"shop.py": SHOP})
    cart = ["1-4 class Cart", "  2-4 def total(self)"]
    order = ["6-10 class Order", "  7-10 def total(self)", "    8-9 def total()"]
    assert client.ok("read_file", path="shop.py", outline=True).lines == cart + order
    assert client.ok("read_file", path="shop.py", outline=True, symbol="Order").lines == order


@pytest.mark.parametrize(
    ("codec", "encoding"), [("utf-8-sig", None), ("utf-16", None), ("cp1252", "cp1252"), ("utf-16-le", "utf-16-le")]
)
def test_files_as_people_save_them(serve, codec, encoding):
    client = serve({"a.py": "def café():\r\n    return 'é'\r\n\r\ndef b(): ...".encode(codec)})
    result = client.ok("read_file", path="a.py", symbol="café", encoding=encoding)
    assert result.text == "     1\tdef café():\n     2\t    return 'é'"


def test_long_replies_page_and_a_cut_file_points_to_outline(serve):
    source = "class Big:\n" + "".join(f"    def method_{n}(self): ...\n" for n in range(200))
    client = serve({"big.py": source, "big.txt": source}, max_chars=1000)
    assert "outline" in client.ok("read_file", path="big.py").note
    assert "outline" not in client.ok("read_file", path="big.txt").note
    assert sum(len(page.lines) for page in client.pages("read_file", path="big.py", outline=True)) == 201
    pages = client.pages("read_file", path="big.py", symbol="Big")
    assert [number for page in pages for number in numbers(page)] == list(range(1, 202))


def test_several_paths_fail_one_at_a_time(serve):
    client = serve({"shop.py": SHOP, "notes.txt": "a"})
    text = client.ok("read_file", paths=["notes.txt", "shop.py"], outline=True).text
    assert "Error: Cannot find definitions in notes.txt" in text and "6-10 class Order" in text


def test_what_cannot_be_outlined_names_the_way_on(serve, monkeypatch):
    monkeypatch.setattr(engine, "LARGEST_SOURCE", 1 << 20)
    client = serve({"a.txt": "a", "b.py": b"\0\1", "c.py": "a = 1\n" * 200_000, "empty.py": ""})
    for name, reason in (("a.txt", "Python, JavaScript"), ("b.py", "binary"), ("c.py", "over 1 MB")):
        text = client.refused("read_file", path=name, outline=True).text
        assert reason in text and "read_file_grep" in text
    assert "no definitions" in client.ok("read_file", path="empty.py", outline=True).note
    assert "Leave out" in client.refused("read_file", path="empty.py", symbol="a", head=3).text


def test_a_blocked_file_has_no_outline(serve):
    client = serve({"secret.py": SHOP, ".filelensignore": "secret.py\n"})
    assert client.refused("read_file", path="secret.py", outline=True).text.startswith("Access denied")


@pytest.mark.parametrize(
    ("name", "source", "symbol", "lines"),
    [
        ("a.py", "x = 1\nurls = [\n    1,\n]\ndef f():\n    urls = 2\n", "urls", [2, 3, 4]),
        ("a.py", "class A:\n    n: int\n", "A.n", [2]),
        ("a.py", "f = 1\ndef f(): ...\n", "def f", [2]),
        ("a.ts", "const a = 1;\nconst schema = z.object({\n});\n", "schema", [2, 3]),
        ("a.ts", "enum E {\n  A,\n  B = 2,\n}\n", "E.A", [2]),
        ("a.js", "function F() {\n  const go = useCallback(() => {\n  });\n}\n", "F.go", [2, 3]),
        ("a.js", "\nA.prototype.b = function () {};\n", "A.prototype.b", [2]),
        ("a.go", "package a\ntype S struct {\n\tN int\n}\n", "S.N", [3]),
        ("a.rs", "enum E {\n    #[default]\n    A,\n}\n", "E::A", [2, 3]),
        ("a.c", "int a;\nstatic int count;\n", "count", [2]),
        ("a.cc", "TEST(S, One) {\n}\nTEST(S, Two) {\n}\n", "S.Two", [3, 4]),
        ("a.cc", "class W {\n  Q_OBJECT\npublic slots:\n  void go() {}\n};\n", "W::go", [4]),
        ("a.cc", "\ntemplate <class T> int V<T>::size() {}\n", "V<T>::size", [2]),
        ("A.java", "class A {\n  @Id\n  long id;\n}\n", "A.id", [2, 3]),
        ("A.cs", "class A {\n  static readonly int Max = 1;\n}\n", "Max", [2]),
        ("a.php", "<?php\nclass A {\n  protected $fillable = [];\n}\n", "A::fillable", [3]),
        ("Rakefile", "\ndef self.make\nend\n", "self.make", [2, 3]),
    ],
)
def test_fields_variables_and_other_spellings_are_found_by_name(serve, name, source, symbol, lines):
    assert numbers(serve({name: source}).ok("read_file", path=name, symbol=symbol)) == lines


def test_an_outline_leaves_out_comments_fields_and_repeats(serve):
    client = serve({"a.py": "x = 1\ndef f(a,  # first\n      b='#'): ...\n", "a.go": "package a\nvar x, y = 1, 2\n"})
    assert client.ok("read_file", path="a.py", outline=True).text == "2-3 def f(a, b='#')"
    assert client.ok("read_file", path="a.go", outline=True).text == "2-2 var x, y = 1, 2"
