import pytest

OPENAPI = """
openapi: 3.0.3
info: {title: Shop}
paths:
  /orders/{id}/refunds:
    post:
      summary: Refund an order
      requestBody:
        content:
          application/json:
            schema: {properties: {refund_amount: {type: integer, description: In cents}}}
  /orders/{id}/shipments:
    get:
      summary: List the shipments of an order
      parameters: [{name: carrier_code, in: query, schema: {type: string}}]
  /coupons:
    post: {summary: Create a coupon}
"""
CHINESE = """# 支付接口文档
## 申请退款
### 请求地址
POST /api/v1/pay/refund
### 请求参数
| 参数名 | 类型 | 说明 |
|---|---|---|
| refundFee | int | 退款金额，单位为分 |
## 查询账单
请求地址：/api/v1/bills/query

| 参数名 | 类型 | 说明 |
|---|---|---|
| billDate | string | 账单日期，格式为 yyyyMMdd |
## 关闭订单
POST /api/v1/pay/close
"""


@pytest.mark.parametrize(
    ("name", "document", "changes"),
    [
        (
            "openapi.yml",
            OPENAPI,
            {
                "In cents": [' @app.post("/orders/<int:pk>/refunds")', "+def handle(pk): ..."],
                "List the shipments": ["+const wanted = req.query.carrierCode ?? 1;"],
            },
        ),
        (
            "pay.md",
            CHINESE,
            {
                "单位为分": [' @PostMapping("/pay/refund")', "+public Result apply(Form form) {"],
                "账单日期": ['+String day = request.getParameter("bill_date");'],
                "退款金额": ["+// 退款金额改为以元为单位", "+long fee = yuan;"],
            },
        ),
    ],
    ids=["English", "Chinese"],
)
def test_a_change_to_an_endpoint_or_field_finds_its_spec(store, tmp_path, name, document, changes):
    (tmp_path / name).write_text(document, "utf-8")
    store.run("docs", name)
    for expected, lines in changes.items():
        best = store.search("Handler.java", *lines)[0]
        assert best["kind"] == "spec"
        assert expected in best["text"]


def test_what_is_removed_leaves_and_other_paths_stay(store, repo, tmp_path):
    repo.git("remote", "add", "origin", "git@gitlab.example.com:shop/api.git")
    repo.commit(
        {
            "docs/代码 规范.md": "# Money\nUse cents.\n# Time\nUse UTC.\n",
            "docs/old/retries.txt": "Retry twice.",
            "docs/requirements.txt": "mkdocs==1.6\n",
            "docs/chart.yaml": "name: {{ .Values.name }\n",
            "docs/node_modules/x/README.md": "Not ours.",
            "docs-more/logs.md": "Log no tokens.",
        }
    )
    env = {"CR_GITLAB_URL": "https://gitlab.example.com"}
    store.run("docs", "docs", "docs-more/logs.md", cwd=repo.path, env=env)
    assert store.texts() == ["Log no tokens.", "Retry twice.", "Use UTC.", "Use cents."]

    repo.commit({"docs/代码 规范.md": "# Time\nUse UTC.\n", "docs/old/retries.txt": None})
    other = repo.clone(tmp_path / "elsewhere")
    other.git("remote", "set-url", "origin", "https://ci:x@gitlab.example.com/shop/api.git")
    result = store.run("docs", other.path / "docs", env=env)
    assert "0 added, 0 updated, 1 unchanged, 2 removed" in result.stderr

    store.run("docs", "--remove", "docs-more", cwd=repo.path)
    [left] = store.entries()
    name = "%E4%BB%A3%E7%A0%81%20%E8%A7%84%E8%8C%83.md"
    assert left.url == f"https://gitlab.example.com/shop/api/-/blob/HEAD/docs/{name}"


def test_a_damaged_document_changes_nothing(store, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("Refunds take three days.")
    store.run("docs", "docs", "--kind", "requirement")
    (tmp_path / "docs/a.md").unlink()
    (tmp_path / "docs/b.docx").write_text("plain text")
    assert "b.docx is damaged" in store.run("docs", "docs", code=2).stderr
    assert "No such file" in store.run("docs", "dcos", code=2).stderr
    assert [entry.kind for entry in store.entries()] == ["requirement"]


def test_a_folder_neither_loads_nor_removes_what_it_passes_over(store, repo):
    repo.commit({".gitignore": "build/\n*.local.md\n", "a.md": "Plain.", ".review/b.md": "Hidden."})
    (repo.path / "build/site").mkdir(parents=True)
    (repo.path / "build/site/c.md").write_text("Built.")
    (repo.path / "notes.local.md").write_text("Private.")
    assert "git ignores it" in store.run("docs", ".", cwd=repo.path).stderr
    assert store.texts() == ["Plain."]

    store.run("docs", ".review/b.md", "build", cwd=repo.path)
    store.run("docs", ".", cwd=repo.path)
    assert store.texts() == ["Built.", "Hidden.", "Plain."]

    (repo.path / ".review/b.md").unlink()
    store.run("docs", ".", cwd=repo.path)
    assert store.texts() == ["Built.", "Plain."]
