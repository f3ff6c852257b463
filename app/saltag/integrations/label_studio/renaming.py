"""Carrying claims along when their label is renamed, which would else pass for a correction."""

from sqlalchemy import Connection

from saltag.integrations.label_studio.claims import BATCH, REF_PREFIX, Claim, claim_ref, claims_in
from saltag.labels import fold_label
from saltag.storage import examples
from saltag.storage.collections import Collection


def rename_claims(connection: Connection, collection: Collection, old: str, new: str) -> None:
    renamed = {
        claim_ref(claim): claim_ref(Claim(claim.source, new))
        for claim in claims_in(examples.refs_starting(connection, collection, REF_PREFIX))
        if fold_label(claim.label) == fold_label(old)
    }
    ids = examples.ids_by_refs(connection, collection, list(renamed))
    for example in examples.find_many(connection, collection, list(ids)):
        stale = [ref for ref in example.refs if ref in renamed]
        examples.drop_refs(connection, example.pk, stale)
        examples.add_refs(connection, example.pk, [renamed[ref] for ref in stale], BATCH)
