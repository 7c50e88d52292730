from toolhub.core.schemas.misfit import misfit


def test_any_item_of_a_list_can_be_the_misfit():
    lists = [{"type": "array", "items": {"type": kind}} for kind in ("integer", "boolean")]
    schema = {"properties": {"ids": lists[0], "either": {"oneOf": lists}}}
    assert misfit(schema, {"ids": [1, 2], "either": [1], "note": "[hidden]"}) is None
    assert "'ids[2]'" in misfit(schema, {"ids": [1, 2, "[hidden]"]})
