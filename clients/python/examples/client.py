# Start `memseal api`, and set MEMSEAL_TOKEN to the token that it prints.
from memseal import Client

memory = Client()
written = memory.remember("The parcel goes to Lisbon.", subject="ines")
memory.correct(written["id"], "The parcel goes to Porto.")
print([hit["text"] for hit in memory.recall("Where does the parcel go?", subject="ines")])
print("Erased:", len(memory.forget_subject("ines")["erased"]), "Verified:", memory.verify()["ok"])
