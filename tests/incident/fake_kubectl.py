"""Stands in for kubectl and its cluster, whose state is the files of the folder $FAKE_CLUSTER."""

import json
import os
import sys
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

STATE = Path(os.environ["FAKE_CLUSTER"])
KINDS = """\
NAME          SHORTNAMES   APIVERSION                     NAMESPACED   KIND         VERBS        CATEGORIES
events        ev           v1                             true         Event        list,watch
nodes         no           v1                             false        Node         list,watch
pods          po           v1                             true         Pod          list,watch   all
secrets                    v1                             true         Secret       list,watch
replicasets   rs           apps/v1                        true         ReplicaSet   list,watch   all
events        ev           events.k8s.io/v1               true         Event        list,watch
gadgets                    a.example/v1                   true         Gadget       list,watch
gadgets                    b.example/v1                   true         Gadget       list,watch"""
PAGE = 2


def told(name):
    return (STATE / name).read_text() if (STATE / name).exists() else ""


def is_of(event, plural):
    return event["object"]["kind"].lower() + "s" == plural


def list_page(plural, start):
    events = [json.loads(line) for line in told("events").split("\n")[:-1]]
    latest = {event["object"]["metadata"]["name"]: event for event in events if is_of(event, plural)}
    items = [{key: value for key, value in event["object"].items() if key not in ("kind", "apiVersion")}
             for event in latest.values() if event["type"] != "DELETED"]
    rest = {"continue": f"{start + PAGE}/+"} if len(items) > start + PAGE else {}
    print(json.dumps({"metadata": {"resourceVersion": str(len(events)), **rest},
                      "items": items[start:start + PAGE]}))


def watch(plural, after):
    ended, expired = told("ended"), told("expired")
    (STATE / f"watcher-of-{plural}").write_text(str(os.getpid()))
    with open(STATE / "events") as events:
        line = ""
        while told("ended") == ended:
            if told("down"):
                sys.exit("error: unexpected EOF")
            if told("expired") != expired:
                return print(json.dumps({"type": "ERROR", "object": {"code": 410, "message": "too old"}}))
            while (line := line + events.readline()).endswith("\n"):
                event = json.loads(line)
                if is_of(event, plural) and int(event["object"]["metadata"]["resourceVersion"]) > after:
                    print(line, end="", flush=True)
                line = ""
            time.sleep(0.02)


def main(words):
    with open(STATE / "calls", "a") as calls:
        print(json.dumps(words), file=calls)
    if words[:2] == ["config", "current-context"]:
        return print(told("context"))
    if words[0] == "config":
        return print(next(word for word in words if "--context" in word).split("=")[1] + ".example", end="")
    if told("down"):
        sys.exit("The connection to the server was refused")
    if words[0] == "api-resources":
        print(KINDS)
        sys.exit("error: unable to retrieve the complete list of server APIs: metrics.k8s.io")
    address = urlsplit(words[2])
    plural, query = address.path.split("/")[-1], dict(parse_qsl(address.query))
    if told("forbidden") in (plural, "watch" in query and f"watch {plural}"):
        sys.exit(f"Error from server (Forbidden): {plural} is forbidden")
    if "watch" in query:
        return watch(plural, int(query["resourceVersion"]))
    list_page(plural, int(query.get("continue", "0/+").removesuffix("/+")))


main(sys.argv[1:])
