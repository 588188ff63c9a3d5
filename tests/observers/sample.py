"""A project that uses its code and files in each way that the observer must see."""

PROJECT = {
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "data/rates.txt": "5",
    "data/cached.txt": "7",
    "data/child.txt": "9",
    "data/native.xml": "<a/>",
    "plugins/a.txt": "",
    "src/shop/__init__.py": "",
    "src/shop/constants.py": "LIMIT = 5\n",
    "src/shop/dynamic.py": "NAME = 'dynamic'\n",
    "src/shop/apart.py": "def at_import(): return 1\nVALUE = at_import()\ndef never(): ...\n",
    "src/shop/prices.py": """
class Till:
    @staticmethod
    def total(prices):
        def double(price): return price * 2
        return sum(map(lambda price: double(price), prices))
def hot(): return 1
def at_the_end(): return 1
def in_fixture(): return 1
def in_teardown(): return 1
def in_thread(): return 1
def in_child(): return open("data/child.TXT".lower()).read()
def in_pool(n): return n
def in_set_up_class(): return 1
def counting():
    while True:
        yield 1
""",
    "src/shop/kept.py": """
import functools
from functools import cached_property as remembered
def under_lru(): return open("data/cached.TXT".lower()).read()
def under_property(): return 1
def under_table(): return 1
def under_global(): return 1
def under_getter(): return 1
def plain(): return under_lru()
rate = functools.lru_cache(None)(plain)
class Settings:
    _port = None
    @remembered
    def host(self): return under_property()
    def port(self):
        if self._port is None:
            self._port = under_getter()
        return self._port
SETTINGS, _TABLE, _ONE = Settings(), {}, None
def looked_up(key):
    if key not in _TABLE:
        _TABLE[key] = under_table()
    return _TABLE[key]
def _fill():
    global _ONE
    _ONE = under_global()
def one():
    if _ONE is None:
        _fill()
    return _ONE
""",
    "tests/conftest.py": """
import pytest
@pytest.fixture(scope="session")
def till():
    from shop import prices
    yield prices.in_fixture()
    prices.in_teardown()
""",
    "tests/test_apart.py": """
import shop.constants, shop.dynamic
from shop import apart
def test_value(): assert apart.VALUE
""",
    "tests/test_kept.py": """
from shop import kept
def use(): return kept.rate(), kept.SETTINGS.host, kept.SETTINGS.port(), kept.looked_up(1), kept.one()
def test_first(): assert use()
def test_second(): assert use()
""",
    "tests/test_prices.py": """
import gc, importlib, inspect, multiprocessing, os, pathlib, subprocess, sys, threading, unittest
import pytest
from shop import prices
COUNTER = prices.counting()
CHILD = "import sys; sys.path.append('src'); from shop import prices; prices.in_child()"
def test_total(): assert prices.Till.total([1]) == 2
def test_nothing(): pass
@pytest.mark.parametrize("n", [1, 2])
def test_hot(n): assert sum(prices.hot() for _ in range(500))
@pytest.mark.parametrize("n", [1, 2])
def test_generator(n): assert next(COUNTER)
def test_fixture(till): pass
def test_fixture_again(request): request.getfixturevalue("till")
def test_constant():
    from shop.constants import LIMIT
def test_dynamic(): assert importlib.import_module("shop." + "dyn" + "AMIC".lower()).NAME
def test_reads(): assert pathlib.Path("data/rates.TXT".lower()).read_text()
def test_reads_in_c(): assert os.stat(os.path.join("data", "native.xml"))
def test_probes(): assert not pathlib.Path("data/absent.txt").exists()
def test_optional():
    with pytest.raises(ImportError):
        import local_settings
def test_lists(): assert os.listdir("plugins")
def test_quotes(): assert inspect.getsource(prices.hot)
def test_thread():
    thread = threading.Thread(target=prices.in_thread)
    thread.start()
    thread.join()
def test_child(): subprocess.run([sys.executable, "-c", CHILD], check=True)
def test_isolated_child(): subprocess.run([sys.executable, "-I", "-c", "pass"], check=True)
def test_other_program(): subprocess.run(["true"], check=True)
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pool(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(prices.in_pool, [1])
    # Spawning also starts a tracker of resources. A child that has not begun when its test ends counts as unseen.
    if method == "spawn":
        del pool
        gc.collect()
        multiprocessing.resource_tracker._resource_tracker._stop()
def test_overflow():
    def deeper(): deeper()
    with pytest.raises(RecursionError):
        deeper()
def test_after_overflow(): assert prices.hot()
def test_first_call_at_the_end_of_the_stack():
    def deeper():
        try:
            deeper()
        except RecursionError:
            prices.at_the_end()
    deeper()
def test_second_call(): prices.at_the_end()
class Classic(unittest.TestCase):
    @classmethod
    def setUpClass(cls): prices.in_set_up_class()
    def test_a(self): pass
    def test_b(self): pass
def test_last(): pass
""",
}
