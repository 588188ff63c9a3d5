"""For each runner, one small suite with the same parts, so that one set of tests can drive them all for real.

Every test that runs appends its label to the file in RAN. The files are:
  good:    two passing tests, `first` and `odd` (whose name has spaces, quotes and brackets), and a skipped one
  bad:     a passing and a failing test
  crash:   a test that ends its process with status 0, before one that would fail
"""

from dataclasses import dataclass

from evidence_site.testing import Sample

ODD = """it's "odd" [1] (a|b) $x*"""


@dataclass(frozen=True)
class Suite(Sample):
    second: str = f"group > {ODD}"
    labels: tuple[str, str] = ("first", "odd")
    # Programs to have on PATH.
    needs: tuple[str, ...] = ()


def suite(runner, needs, *parts, **named):
    return Suite(runner, *parts, needs=needs, **named)


def _javascript(runner, header, only_first, folder="test", group="describe", files=None, needs=("node", "npx", "jest")):
    header += "\nconst ran = (label) => fs.appendFileSync(process.env.RAN, `${label}\\n`);\n"
    good = f"""{header}
test('first', () => {{ ran('first'); }});
test.skip('later', () => {{}});
{group}('group', () => {{
  test(`{ODD}`, () => {{ ran('odd'); }});
}});
"""
    bad = header + "test('first', () => { ran('other'); });\ntest('fails', () => { throw new Error('no'); });\n"
    crash = header + (
        "test('exits', async () => { await new Promise((go) => setTimeout(go, 50)); process.exit(0); });\n"
        "test('fails', () => { throw new Error('no'); });\n"
    )
    extension = "mjs" if "import " in header else "js"
    paths = [f"{folder}/{name}.test.{extension}" for name in ("it's [good]", "bad", "crash")]
    files = {"package.json": '{"private": true}', **(files or {})}
    return suite(runner, needs, *zip(paths, (good, bad, crash), strict=True), only_first, files=files)


_REQUIRE, _IMPORT = "const fs = require('node:fs');", "import fs from 'node:fs';"
NODE = _javascript(
    "node",
    f"{_IMPORT} import {{ test, describe }} from 'node:test';",
    ("--test-name-pattern=^first$",),
    needs=("node",),
)
JEST = _javascript("jest", _REQUIRE, ("-t", "^first$"), files={"jest.config.json": "{}"})
VITEST = _javascript("vitest", f"{_IMPORT} import {{ test, describe }} from 'vitest';", ("-t", "^first$"))
MOCHA = _javascript(
    "mocha", f"{_REQUIRE} const test = it;", ("-g", "^first$"), files={".mocharc.json": '{"spec": "test/*.js"}'}
)
PLAYWRIGHT = _javascript(
    "playwright",
    f"{_REQUIRE} const {{ test }} = require('@playwright/test');",
    ("-g", "first"),
    folder="e2e",
    group="test.describe",
    files={"playwright.config.js": "module.exports = { testDir: 'e2e', workers: 1 };"},
)

_GO_HELPER = """package auth

import "os"

func ran(label string) {
	file, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	file.WriteString(label + "\\n")
	file.Close()
}
"""
_GO_GOOD = f"""package auth

import "testing"

func TestFirst(t *testing.T) {{ ran("first") }}
func TestLater(t *testing.T) {{ t.Skip("later") }}
func TestFirstGroup(t *testing.T) {{
	t.Run(`{ODD}`, func(t *testing.T) {{ ran("odd") }})
	t.Run("quiet", func(t *testing.T) {{}})
}}
"""
_GO_BAD = """package auth

import "testing"

func TestOther(t *testing.T) { ran("other") }
func TestFails(t *testing.T) { t.Fatal("no") }
"""
_GO_CRASH = """package crash

import (
	"syscall"
	"testing"
)

func TestExits(t *testing.T) { syscall.Exit(0) }
func TestFails(t *testing.T) { t.Fatal("no") }
"""
GO = suite(
    "go",
    ("go",),
    ("auth/good one_test.go", _GO_GOOD),
    ("auth/bad_test.go", _GO_BAD),
    ("crash/crash_test.go", _GO_CRASH),
    ("-run", "^TestFirst$"),
    "TestFirst",
    f"TestFirstGroup/{ODD}",
    "TestLater",
    files={"go.mod": "module example.invalid/demo\n\ngo 1.22\n", "auth/ran.go": _GO_HELPER},
)

_BATS_ODD = """it's \\"odd\\" [1] (a|b) x*"""
BATS = suite(
    "bats",
    ("bats",),
    (
        "test/it's [good].bats",
        f'@test "first" {{\n  echo first >> "$RAN"\n}}\n@test "later" {{\n  skip\n}}\n'
        f'@test "{_BATS_ODD}" {{\n  echo odd >> "$RAN"\n}}\n',
    ),
    ("test/deeper/bad.bats", '@test "first" {\n  echo other >> "$RAN"\n}\n@test "fails" {\n  false\n}\n'),
    ("test/crash.bats", '@test "exits" {\n  kill -9 $PPID\n}\n@test "fails" {\n  false\n}\n'),
    ("--filter", "^first$"),
    second=_BATS_ODD.replace("\\", ""),
)

_RUST = """use std::io::Write;

#[allow(dead_code)]
fn ran(label: &str) {
    let mut file = std::fs::OpenOptions::new().append(true).create(true).open(std::env::var("RAN").unwrap()).unwrap();
    file.write_all(format!("{label}\\n").as_bytes()).unwrap();
}
"""
_RUST_GOOD = """#[test]
fn first() { ran("first"); }
#[test]
#[ignore]
fn later() {}
mod group {
    #[test]
    fn first() { super::ran("odd"); }
}
"""


def _rust(runner, needs, only_first):
    return suite(
        runner,
        needs,
        ("tests/good.rs", _RUST + _RUST_GOOD),
        ("tests/bad.rs", _RUST + '#[test]\nfn first() { ran("other"); }\n#[test]\nfn fails() { panic!(); }\n'),
        ("tests/crash.rs", "#[test]\nfn exits() { std::process::exit(0); }\n"),
        only_first,
        second="group::first",
        files={"Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": ""}
        | ({".config/nextest.toml": ""} if runner == "nextest" else {}),
    )


CRATE = _rust("crate", ("cargo",), ("--", "--exact", "first"))
NEXTEST = _rust("nextest", ("cargo", "cargo-nextest"), ("-E", "test(=first)"))

_RUBY = 'def ran(label) = File.write(ENV["RAN"], "#{label}\\n", mode: "a")\n'
_RUBY_ODD = ODD.replace("'", "\\'")
RSPEC = suite(
    "rspec",
    ("rspec",),
    (
        "spec/it's good_spec.rb",
        f'{_RUBY}RSpec.describe String do\n  it("first") {{ ran "first" }}\n  xit("later") {{}}\n'
        f'  describe "#group" do\n    it \'{_RUBY_ODD}\' do\n      ran "odd"\n    end\n  end\nend\n',
    ),
    (
        "spec/bad_spec.rb",
        _RUBY + 'RSpec.describe "bad" do\n  it("first") { ran "other" }\n  it("fails") { raise }\nend\n',
    ),
    ("spec/crash_spec.rb", 'RSpec.describe "crash" do\n  it("exits") { exit 0 }\n  it("fails") { raise }\nend\n'),
    ("-e", "first"),
    second=f"String#group {ODD}",
)


def _php(name, body):
    ran = 'function ran($label) { $this->assertNotFalse(file_put_contents(getenv("RAN"), "$label ", FILE_APPEND)); }'
    return f"tests/{name}.php", f"<?php\nclass {name} extends PHPUnit\\Framework\\TestCase {{\n{ran}\n{body}\n}}\n"


_PHP_GOOD = """public function testFirst() { $this->ran("first"); }
public function testLater() { $this->markTestSkipped(); }
public static function rows() { return ["it's [odd] (a|b)" => ["odd"]]; }
/** @dataProvider rows */
public function testFirstRows($label) { $this->ran($label); }"""
PHPUNIT = suite(
    "phpunit",
    ("phpunit",),
    _php("GoodTest", _PHP_GOOD),
    _php("BadTest", 'public function testFirst() { $this->ran("other"); }\nfunction testFails() { $this->fail(); }'),
    _php("CrashTest", "public function testExits() { exit(0); }\npublic function testFails() { $this->fail(); }"),
    ("--filter", "testFirst$"),
    "testFirst",
    """testFirstRows with data set "it's [odd] (a|b)\"""",
    "testLater",
    files={"phpunit.xml": "<phpunit><testsuite name='all'><directory>tests</directory></testsuite></phpunit>"},
)


def _java(name, body):
    source = f"""package demo;

import java.nio.file.*;
import org.junit.jupiter.api.*;

class {name} {{
    static void ran(String label) throws Exception {{
        Path log = Path.of(System.getenv("RAN"));
        Files.writeString(log, label + " ", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }}
    {body}
}}
"""
    return f"src/test/java/demo/{name}.java", source


_JAVA_GOOD = """@Test void first() throws Exception { ran("first"); }
    @Test @Disabled void later() {}
    @Nested class Group {
        @RepeatedTest(1) @DisplayName("it's \\"odd\\" [1]") void odd() throws Exception { ran("odd"); }
    }"""


def _jvm(runner, program, only_first, files):
    return suite(
        runner,
        (program, "javac"),
        _java("GoodTest", _JAVA_GOOD),
        _java("BadTest", '@Test void first() throws Exception { ran("other"); }\n@Test void fails() { assert false; }'),
        _java("CrashTest", "@Test void a() {}\n@Test void exits() { System.exit(0); }"),
        only_first,
        second="GoodTest.Group#odd",
        files=files,
    )


def _plugin(name, version):
    return f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"


# Both build offline, with the JUnit and the plugins that Debian installs.
_POM = f"""<project>
<modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId><version>1</version>
<properties>
<maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
</properties>
<dependencies><dependency>
<groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId><version>debian</version>
</dependency></dependencies>
<build><plugins>
{_plugin("resources", "3.3.0")}{_plugin("compiler", "3.10.1")}{_plugin("surefire", "2.22.3")}
</plugins></build>
</project>
"""
_BUILD = """plugins { id "java" }
def jars = ["junit-jupiter-api", "junit-jupiter-engine", "junit-platform-commons", "junit-platform-engine",
    "junit-platform-launcher", "opentest4j", "apiguardian-api"]
dependencies { testImplementation files(jars.collect { "/usr/share/java/${it}.jar" }) }
test { useJUnitPlatform() }
"""
MAVEN = _jvm(
    "maven",
    "mvn",
    ("-Dtest=GoodTest#first",),
    {"pom.xml": _POM, ".mvn/maven.config": "--offline -Dmaven.repo.local=/usr/share/maven-repo"},
)
_ISOLATED = "org.gradle.unsafe.isolated-projects=true\n"
_GRADLE_FILES = {"build.gradle": _BUILD, "settings.gradle": "", "gradle.properties": _ISOLATED}
GRADLE = _jvm("gradle", "gradle", ("--tests", "*Test.first"), _GRADLE_FILES)


def _csharp(name, body):
    return f"Demo.Tests/{name}.cs", f"namespace Demo;\npublic class {name} {{\n{body}\n}}\n"


# Test frameworks come only as NuGet packages. This stands in for one, under the SDK's own platform and TRX logger.
_ADAPTER = """using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

public class FactAttribute : Attribute { public string Skip { get; set; } }
public static class Log {
    public static void Ran(string label) => File.AppendAllText(Environment.GetEnvironmentVariable("RAN"), label + " ");
}

[FileExtension(".dll"), DefaultExecutorUri("executor://demo"), ExtensionUri("executor://demo")]
public class Adapter : ITestDiscoverer, ITestExecutor {
    public void DiscoverTests(IEnumerable<string> s, IDiscoveryContext c, IMessageLogger l, ITestCaseDiscoverySink t) {}
    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
    public void Cancel() {}
    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle) {
        var filter = context.GetTestCaseFilter(["FullyQualifiedName"], _ => TestCaseProperties.FullyQualifiedName);
        foreach (var source in sources)
        foreach (var type in Assembly.LoadFrom(source).GetTypes())
        foreach (var method in type.GetMethods()) {
            var test = new TestCase($"{type.FullName}.{method.Name}", new Uri("executor://demo"), source);
            var fact = method.GetCustomAttribute<FactAttribute>();
            if (fact == null || filter?.MatchTestCase(test, _ => test.FullyQualifiedName) == false) continue;
            var result = new TestResult(test) { Outcome = TestOutcome.Skipped, ErrorMessage = fact.Skip };
            if (fact.Skip == null) {
                try { method.Invoke(Activator.CreateInstance(type), null); result.Outcome = TestOutcome.Passed; }
                catch (TargetInvocationException) { result.Outcome = TestOutcome.Failed; }
            }
            handle.RecordResult(result);
        }
    }
}
"""
_PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
<PropertyGroup><TargetFramework>net10.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings>{}</PropertyGroup>
<ItemGroup>{}</ItemGroup>
</Project>
"""
_FROM_SDK = '<Reference Include="$(MSBuildExtensionsPath){}.dll"/>'
_CSHARP_GOOD = """[Fact] public void first() => Log.Ran("first");
[Fact(Skip = "not yet")] public void later() {}
public class Group { [Fact] public void odd() => Log.Ran("odd"); }"""
DOTNET = suite(
    "dotnet",
    ("dotnet",),
    _csharp("GoodTests", _CSHARP_GOOD),
    _csharp("BadTests", "[Fact] public void first() {}\n[Fact] public void fails() => throw new Exception();"),
    _csharp("CrashTests", "[Fact] public void a() {}\n[Fact] public void exits() => Environment.Exit(0);"),
    ("--filter", "GoodTests.first"),
    second="Group.odd",
    files={
        "Demo.slnx": '<Solution><Project Path="Demo.Tests/Demo.Tests.csproj"/></Solution>',
        "nuget.config": "<configuration><packageSources><clear/></packageSources></configuration>",
        "Adapter/Adapter.cs": _ADAPTER,
        "Adapter/Demo.TestAdapter.csproj": _PROJECT.format(
            "", _FROM_SDK.format("Microsoft.VisualStudio.TestPlatform.ObjectModel")
        ),
        "Demo.Tests/Demo.Tests.csproj": _PROJECT.format(
            "<IsTestProject>true</IsTestProject><EnableDynamicLoading>true</EnableDynamicLoading>",
            '<ProjectReference Include="../Adapter/Demo.TestAdapter.csproj"/>' + _FROM_SDK.format("testhost"),
        ),
    },
)


_PYTHON = """import os, unittest
def ran(label):
    with open(os.environ["RAN"], "a") as log:
        log.write(label + " ")
"""
_TEST_CASES = """class A(Base):
    def test_first(self): ran("first")
    @unittest.skip("later")
    def test_later(self): pass
class Group(Base):
    def test_second(self):
        with self.subTest(n=1): ran("odd")
"""
_FAILING = "class B(Base):\n    def test_other(self): ran('other')\n    def test_fails(self): self.fail()\n"
_EXITING = "class C(Base):\n    def test_exits(self): os._exit(0)\n    def test_fails(self): self.fail()\n"


def _test_cases(runner, base, paths, files):
    sources = (_PYTHON + base + body for body in (_TEST_CASES, _FAILING, _EXITING))
    parts = zip(paths, sources, strict=True)
    return suite(runner, (), *parts, ("-k", "first"), "A::test_first", "Group", "A::test_later", files=files)


_PLAIN, _IN_TESTS = "Base = unittest.TestCase\n", [f"tests/test_{name}.py" for name in ("good", "bad", "crash")]
PYTEST = _test_cases("pytest", _PLAIN, _IN_TESTS, {"pytest.ini": "[pytest]\n"})
UNITTEST = _test_cases("unittest", _PLAIN, _IN_TESTS, {})
MANAGE = """import os, sys
from django.core.management import execute_from_command_line
if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    execute_from_command_line(sys.argv)
"""
DJANGO = _test_cases(
    "django",
    "from django.test import SimpleTestCase as Base\n",
    ["shop/tests.py", "shop/test_bad.py", "shop/test_crash.py"],
    {"manage.py": MANAGE, "settings.py": "SECRET_KEY = 'a'\n", "shop/__init__.py": ""},
)

# Prints what Unity prints, and like many a hand-written runner always exits with status 0.
UNITY = r"""#include <stdio.h>
static const char *result;
#define TEST_IGNORE() { result = "IGNORE"; return; }
#define TEST_FAIL() { result = "FAIL: Expected 5 Was 6"; return; }
#define RUN_TEST(f) result = "PASS"; f(); printf("%s:%d:%s:%s\n", __FILE__, __LINE__, #f, result)
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
project(demo C)
enable_testing()
file(GLOB sources tests/*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  add_test(NAME ${name}_all COMMAND ${name})
endforeach()
add_test(NAME alone COMMAND good only)
"""


def unity(name, functions, main):
    return f"tests/{name}.c", f'#include "unity.h"\n{functions}\nint main(int count, char **words) {{\n{main}\n}}\n'


CTEST = suite(
    "ctest",
    ("cmake", "ctest", "cc"),
    unity(
        "good",
        "void first(void) {}\nvoid second(void) {}\nvoid later(void) { TEST_IGNORE(); }",
        "RUN_TEST(first);\nif (count > 1) return 0;\nRUN_TEST(second);\nRUN_TEST(later);",
    ),
    unity("bad", "void fails(void) { TEST_FAIL(); }", "RUN_TEST(fails);"),
    unity(
        "crash",
        "#include <stdlib.h>\nvoid fine(void) {}\nvoid exits(void) { exit(0); }",
        "RUN_TEST(fine);\nRUN_TEST(exits);",
    ),
    ("-R", "alone"),
    second="second",
    files={"CMakeLists.txt": CMAKE_LISTS, "tests/unity.h": UNITY},
)

_ALL = (PYTEST, UNITTEST, DJANGO, NODE, JEST, VITEST, MOCHA, PLAYWRIGHT, GO, BATS, CRATE, NEXTEST, CTEST)
ALL = {found.runner: found for found in (*_ALL, RSPEC, PHPUNIT, MAVEN, GRADLE, DOTNET)}
