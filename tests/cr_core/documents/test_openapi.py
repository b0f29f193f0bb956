import json

import pytest

from cr_core.errors import UsageError

VERSION_3 = """
openapi: 3.1.0
info: {title: Shop}
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {summary: Read one}
    put:
      requestBody:
        content:
          application/json: {schema: {$ref: '#/components/schemas/Order'}}
          application/xml: {schema: {$ref: '#/components/schemas/Order'}}
      responses:
        204: {description: Saved}
        400:
          description: Refused
          content: {application/json: {schema: {$ref: 'shared/errors.yml#/Problem'}}}
components:
  schemas:
    Base: {required: [country], properties: {country: {type: string, enum: [NO, SE]}}}
    Order:
      allOf:
        - $ref: '#/components/schemas/Base'
        - properties:
            parent: {$ref: '#/components/schemas/Order'}
            note: {anyOf: [{type: string, maxLength: 20}, {type: 'null'}]}
            lines: {type: array, items: {properties: {price: {type: number, minimum: 0.10}}}}
"""


def test_each_operation_is_a_section_with_its_references_resolved(read):
    (read.folder / "shared").mkdir()
    (read.folder / "shared/errors.yml").write_text(
        "Problem: {properties: {error_code: {$ref: '#/Code'}}}\nCode: {type: integer}"
    )
    sections = {section.title: section for section in read("api.yml", VERSION_3)}
    assert "| id | path | integer | yes |" in sections["Shop > GET /orders/{id}"].text
    put = sections["Shop > PUT /orders/{id}"]
    for row in (
        "| country | string | yes | one of: NO, SE |",
        "| parent | Order | no |",
        "| note | string or null | no | max length: 20 |",
        "| lines[].price | number | no | minimum: 0.10 |",
        "- 400: Refused (Problem)",
    ):
        assert put.text.count(row) == 1
    assert put.keys == ("/orders/{id}", "id", "country", "parent", "note", "lines", "price")
    assert "| error_code | integer |" in sections["Shop > Schema Problem"].text


def swagger(schema, **definitions):
    operation = {"parameters": [{"name": "body", "in": "body", "schema": schema}]}
    return json.dumps(
        {"swagger": "2.0", "paths": {"/a": {"post": operation}}, "definitions": definitions}
    )


def test_swagger_2_with_chinese_names(read):
    schema = {"required": ["fee"], "properties": {"fee": {"type": "integer", "description": "分"}}}
    [section] = read(
        "a.json", swagger({"$ref": "#/definitions/结果«退款»"}, **{"结果«退款»": schema})
    )
    assert section.text.startswith("Request body: 结果«退款»\n")
    assert "| fee | integer | yes | 分 |" in section.text


def test_schemas_that_all_refer_to_each_other_are_each_described_once(read):
    links = {f"to{n}": {"$ref": f"#/definitions/S{n}"} for n in range(30)}
    schemas = {f"S{n}": {"properties": {f"own_{n}": {}, **links}} for n in range(30)}
    sections = read("a.json", swagger(links["to0"], **schemas))
    assert len(sections) <= 31
    assert {f"own_{n}" for n in range(30)} <= {key for s in sections for key in s.keys}


def test_a_reference_that_leaves_the_repository_is_not_read(read, repo, tmp_path):
    (tmp_path / "outside.json").write_text('{"properties": {"private_field": {}}}')
    for target in ("../outside.json", "#/definitions/Missing"):
        schema = {"properties": {"a": {"$ref": target}}}
        [section] = read(repo.path / "a.json", swagger(schema))
        assert f"Defined in {target}, which was not read" in section.text
        assert "private_field" not in section.text


@pytest.mark.parametrize("target", ["#/swagger/x", "#/paths/~1a/post/parameters/x", "#name", "\0"])
def test_a_reference_to_nothing_is_marked(read, target):
    [section] = read("a.json", swagger({"properties": {"a": {"$ref": target}}}))
    assert "which was not read" in section.text


def test_a_url_is_never_fetched(read, model):
    [section] = read("a.json", swagger({"properties": {"a": {"$ref": f"{model.url}/models"}}}))
    assert "which was not read" in section.text and not model.requests


def test_a_referenced_file_that_does_not_parse_is_named(read):
    (read.folder / "my parts.json").write_text("{")
    with pytest.raises(UsageError, match=r"my parts\.json is not valid JSON"):
        read("a.json", swagger({"$ref": "my%20parts.json#/A"}))


def test_other_yaml_is_refused(read):
    with pytest.raises(UsageError, match="is not OpenAPI"):
        read("values.yml", "replicas: 3")
