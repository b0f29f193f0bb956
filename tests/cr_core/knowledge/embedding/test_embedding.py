import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from cr_core.errors import KnowledgeError
from cr_core.knowledge.embedding.embedder import load_embedder, model_folder
from cr_core.knowledge.embedding.vocabulary import Vocabulary
from cr_core.settings import Settings
from cr_core.text.words import content_words
from tests.cr_core.knowledge.samples import history, write


def test_content_words_split_identifiers_and_chinese():
    words = content_words("Please check the HTTPServer's max_retries，这里的金额需要校验")
    assert words == ["check", "http", "server", "max", "retries", "金额", "校验"]


@pytest.fixture(scope="module")
def whole_tokenizer():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(Settings().embedding_model, "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer


_WORDS = st.sampled_from(
    ["self._cache[key]", "getUserName", "金额不能用浮点数", "naïve", "🙂", "𓀀"]
)


@examples(max_examples=60)
@given(st.lists(_WORDS | st.text(st.characters(categories=["L", "N", "P"])), max_size=12))
def test_the_looked_up_vocabulary_splits_as_the_whole_one_does(whole_tokenizer, words):
    text = " ".join(words)
    assert Vocabulary(model_folder(Settings()), 128).encode([text]) == [
        whole_tokenizer.encode(text).ids
    ]


def test_a_vector_does_not_depend_on_its_company():
    embedder = load_embedder(Settings())
    [alone] = embedder.embed(["Close the file."])
    together = embedder.embed(["请关闭文件。", "Close the file.", "Sort the imports.", ""])
    assert (alone == together[1]).all()
    assert together[0] @ alone > 0.7 > 0.3 > together[2] @ alone


def test_a_folder_that_is_no_model_is_named(tmp_path):
    (tmp_path / "embedding.json").write_text("{}")
    with pytest.raises(KnowledgeError, match="export-model"):
        load_embedder(Settings(embedding_model=str(tmp_path)))


def test_a_search_loads_neither_torch_nor_the_checkouts_env(folder, cli, tmp_path):
    write(folder, "p", history(concerns=["money"]))
    assert cli("kb-builder", "export-model", tmp_path / "model").returncode == 0
    (tmp_path / ".env").write_text("FROM_CHECKOUT=1\n")
    script = f"""
import json, os, sys
from cr_core.git.diff import parse_patch
from cr_core.knowledge.reader import open_knowledge
from cr_core.settings import Settings
with open_knowledge(Settings(kb={folder.kb!r}, embedding_model="model"), "p") as knowledge:
    [hits] = knowledge.search([parse_patch("--- a/a.py\\n+++ b/a.py\\n@@ -0,0 +1 @@\\n+x\\n")], 5)
print(json.dumps([len(hits), [*sys.modules, *os.environ]]))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    count, loaded = json.loads(output)
    assert count == 1
    assert not {"torch", "onnx", "transformers", "scipy", "FROM_CHECKOUT"} & set(loaded)
