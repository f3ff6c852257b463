"""What a server holds, as its API shows it."""


def collection_contents(http, name):
    admin = f"/v1/admin/collections/{name}"
    contents = {"info": http.get(admin).raise_for_status().json()}
    for part in ("examples", "labels", "batches"):
        contents[part] = http.get(f"{admin}/{part}").raise_for_status().json()["items"]
    return contents


def server_contents(http):
    collections, keys = (
        http.get(f"/v1/admin/{part}").raise_for_status().json()["items"]
        for part in ("collections", "keys")
    )
    names = [collection["name"] for collection in collections]
    return {"collections": {name: collection_contents(http, name) for name in names}, "keys": keys}
