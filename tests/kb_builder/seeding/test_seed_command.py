def test_loading_again_follows_edits_however_the_path_is_typed(store, tmp_path):
    (tmp_path / "team").mkdir()
    file = tmp_path / "team" / "seeds.csv"
    file.write_text("comment,code\nUse Decimal,total = float(amount)\nNo eval,eval(text)\n")
    assert "2 added" in store.run("seed", "team/seeds.csv").stderr
    again = store.run("seed", "../team/seeds.csv", cwd=file.parent)
    assert "0 added, 0 updated, 2 unchanged, 0 removed" in again.stderr

    file.write_text("comment,code\nMoney is Decimal,total = float(amount)\n")
    store.run("seed", "seeds.csv", cwd=file.parent)
    hits = store.search("pay.py", "+total = float(amount)", "+eval(text)")
    assert [hit["text"] for hit in hits] == ["Money is Decimal"]
    assert str(tmp_path) not in str(hits[0]["sources"])


def test_files_may_share_ids_and_a_renamed_file_takes_its_seeds_along(store, tmp_path):
    (tmp_path / "a.csv").write_text("id,comment,code\n1,First,a()\n")
    (tmp_path / "b.csv").write_text("id,comment,code\n1,Second,b()\n")
    store.run("seed", "a.csv", "b.csv")
    (tmp_path / "c.yml").write_text("- {id: 1, comment: First reworded, code: a()}")
    store.run("seed", "c.yml")
    assert store.texts() == ["First reworded", "Second"]

    (tmp_path / "b.csv").unlink()
    store.run("seed", "--remove", "b.csv")
    assert store.texts() == ["First reworded"]


def test_one_bad_row_loads_nothing_from_any_file(store, tmp_path):
    (tmp_path / "good.csv").write_text("comment,code\nFine,a()\n")
    (tmp_path / "bad.csv").write_text("comment,code\nFine too,b()\n,c()\n")
    assert "bad.csv, row 3" in store.run("seed", "good.csv", "bad.csv", code=2).stderr
    assert not store.folder.exists()


def test_without_a_file_the_shipped_seeds_serve_every_project(store, cli):
    assert "200 added" in cli("kb-builder", "seed", env={"CR_KB": store.folder}).stderr
    hits = store.search("Fee.java", "+BigDecimal tax = price.multiply(new BigDecimal(0.13));")
    assert "Construct it from a string" in hits[0]["text"]
