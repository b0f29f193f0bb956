"""A MyBatis statement and its method, each shown when the other changes."""

import pytest

from tests.cr_job.context.changes import changed, code, context, finding, labelled, tracer

PADDING = "".join(f'<delete id="drop{n}">delete from log_{n}</delete>\n' for n in range(60))
XML = f"""<?xml version="1.0"?>
<mapper namespace="shop.UserMapper">
<sql id="columns">id, name</sql>
{PADDING}<resultMap id="user" type="User"><id column="id" property="id"/></resultMap>
<!-- <select id="findByName">select old</select> -->
{PADDING}<select resultMap="user"
        id="findByName">
  select <include refid="columns"/> from users
  <include refid="shop.Common.live"/>



  and name = #{{name}}
</select>
</mapper>
"""
JAVA = """package shop;

public interface UserMapper {
    User findByName(@Param("name") String name);
}
"""
KOTLIN = "package shop\n\ninterface UserMapper {\n    fun findByName(name: String): User\n}\n"
FILES = {
    "sql/user.xml": XML,
    "sql/common.xml": '<mapper namespace="shop.Common">\n<sql id="live">where live</sql></mapper>',
    "sql/other.xml": XML.replace("shop.", "other.").replace("users", "strangers"),
    "java/shop/UserMapper.java": JAVA,
    "java/other/UserMapper.java": JAVA.replace("shop", "other"),
    "java/shop/Users.java": (
        "package shop;\nclass Users {\n  UserMapper mapper;\n  User of(String a) {\n"
        "    return mapper.findByName(a);\n  }\n  void g() {\n    todo();\n  }\n}\n"
    ),
}


def editing(repo, path, old, new, **more):
    return changed(repo, {path: ""} | FILES | more, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("sql/user.xml", "#{name}", "#{login}"),
        ("sql/user.xml", '   id="findByName"', '   id="byName"'),
        ("sql/user.xml", "id, name", "id"),
        ("sql/user.xml", 'property="id"', 'property="key"'),
        ("sql/common.xml", "where live", "where 1"),
    ],
)
def test_changed_sql_shows_its_method_and_a_caller(repo, path, old, new):
    shown = context(editing(repo, path, old, new), 1200)
    assert [file for file, _ in labelled(shown, "runs the SQL findByName")] == [
        "java/shop/UserMapper.java"
    ]
    assert "mapper.findByName(a)" in code(shown)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("java/shop/UserMapper.java", '"name"', '"login"'),
        ("java/shop/UserMapper.java", "findByName", "byName"),
        ("java/shop/Users.java", "todo()", 'mapper.findByName("a")'),
    ],
)
def test_a_changed_or_called_method_shows_its_sql(repo, path, old, new):
    shown = code(context(editing(repo, path, old, new), 1200))
    assert all(part in shown for part in ("#{name}", "id, name", "where live", "<resultMap"))
    assert "strangers" not in shown and "select old" not in shown


def test_kotlin_is_tied_both_ways(repo):
    files = {"UserMapper.kt": KOTLIN, "user.xml": XML}
    assert "#{name}" in code(context(changed(repo, files, "name:", "login:")))
    files = dict(reversed(files.items()))
    assert "fun findByName" in code(context(changed(repo, files, "#{name}", "#{login}")))


def test_the_verifier_sees_where_a_statement_gets_its_values(repo):
    change = editing(repo, "sql/user.xml", "#{name}", "${name}")
    (trace,) = tracer(change).trace([finding(change, "${name}")], 900)
    assert "String name" in code(trace) and "mapper.findByName(a)" in code(trace)
