import email
import email.policy
import logging
import re
import socketserver
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from service_rig import BAD, GOOD, qty

from blobgate.cli.local.ports import Response, serve
from blobgate.rules import Action, Checkpoint, Route, Rules
from blobgate.service.notify import alerts
from blobgate.service.notify.targets import faults, targets


def with_action(rig, **action):
    rig.write("checkpoints/c.yml", {"expectation_suite_name": "orders", "action_list": [{"action": action}]})
    rig.route(checkpoint="c")


def rules_with(kind=None, notify=(), **settings):
    actions = (Action(kind, settings),) if kind else ()
    return Rules(Route(match="*", checkpoint="c", notify=list(notify)), Checkpoint((), actions=actions))


@pytest.mark.parametrize("show_values", [False, True])
def test_an_alert_names_the_file_and_the_check_and_links_to_the_page(rig, hook, monkeypatch, show_values):
    monkeypatch.setenv("HOOK", hook.url.replace("http", "json"))
    rig.route(notify="${HOOK}/x", show_values=show_values)
    result = rig.arrive("orders.csv", BAD)
    rig.trigger("orders.csv")

    [post] = hook.posts
    assert (post["title"], post["type"]) == ("Rejected: data/orders.csv", "failure")
    assert result["url"] in post["message"] and result["problems"][0]["message"] in post["message"]
    assert ("987654" in post["message"]) is show_values


@pytest.mark.parametrize(("level", "told"), [("passed", "pwfe"), ("warned", "wfe"), ("failed", "fe"), ("error", "e")])
def test_a_level_means_that_level_and_worse(rig, hook, level, told):
    rig.suite(qty(), qty(10) | {"severity": "warning"})
    rig.route(notify=[{"url": hook.url, "level": level}], limits={"max_bytes": 100})
    for name, content in {"p": GOOD, "w": b"id,qty\n1,50\n", "f": BAD, "e": GOOD * 10}.items():
        rig.arrive(f"{name}.csv", content)
    assert "".join(post["title"][-5] for post in hook.posts) == told


def test_a_failed_alert_holds_nothing_back_and_is_sent_later_once(rig, hook, caplog):
    caplog.set_level(logging.INFO)
    rig.route(notify=f"{hook.url}/SECRET?sig=SECRET", on_fail={"move_to": "quarantine"})
    hook.status = 500
    rig.arrive("a.csv", BAD)
    rig.sweep()
    assert (rig.statuses(), rig.names("data"), hook.posts) == (["failed"], [], [])
    hook.status = 200
    rig.sweep()
    rig.sweep()
    assert (len(hook.posts), len(rig.events), rig.open_runs()) == (1, 1, [])
    assert hook.urls == [f"{hook.url}/SECRET?sig=SECRET"] * 3
    assert "did not take the alert" in caplog.text and "SECRET" not in caplog.text


def test_a_missing_setting_is_named_and_tried_for_a_day_without_repeating_other_alerts(rig, hook, caplog):
    rig.route(notify=["${NOT_SET}", hook.url])
    rig.arrive("a.csv", BAD)
    rig.sweep()
    assert "needs the setting NOT_SET" in caplog.text and rig.open_runs()
    rig.wait(days=1)
    rig.sweep()
    assert "given up" in caplog.text and not rig.open_runs()
    assert len(hook.posts) == 1


def test_retries_back_off(rig, hook):
    rig.route(notify=hook.url)
    hook.status = 500
    rig.arrive("a.csv", BAD)
    queued = 0
    for _ in range(36):
        rig.wait(minutes=5)
        queued += len(rig.sweep())
    assert (queued, len(hook.urls)) == (6, 7)
    hook.status = 200
    rig.wait(hours=3)
    rig.sweep()
    assert (len(hook.posts), rig.open_runs()) == (1, [])


def test_a_webhook_that_never_finishes_its_answer_holds_nothing_and_gets_one_repeat(rig, monkeypatch):
    monkeypatch.setattr("blobgate.service.notify.sending.DEADLINE_SECONDS", 0.5)
    left_in_data, over = [], threading.Event()

    class Drip(socketserver.BaseRequestHandler):
        def handle(self):
            left_in_data.append(rig.names("data"))
            self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
            while not over.wait(0.05):
                self.request.sendall(b" ")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Drip) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            rig.route(notify=f"json://127.0.0.1:{server.server_address[1]}", on_fail={"move_to": "quarantine"})
            rig.arrive("a.csv", BAD)
            for _ in range(4):
                rig.wait(hours=1)
                rig.sweep()
        finally:
            over.set()
            server.shutdown()
    assert (left_in_data, rig.open_runs(), rig.statuses()) == ([[], []], [], ["failed"])


def test_a_slow_answer_inside_the_deadline_counts(rig, monkeypatch):
    monkeypatch.setattr("apprise.URLBase.socket_read_timeout", 0.01)
    with serve(lambda request: threading.Event().wait(0.1) or Response(200)) as address:
        rig.route(notify=address)
        rig.arrive("a.csv", BAD)
    assert rig.open_runs() == []


@pytest.mark.parametrize(
    ("kind", "key"),
    [("SlackNotificationAction", "slack_webhook"), ("MicrosoftTeamsNotificationAction", "microsoft_teams_webhook")],
)
def test_a_checkpoints_chat_action_is_run(rig, hook, monkeypatch, kind, key):
    monkeypatch.setenv("chat_hook", hook.url)
    with_action(rig, class_name=kind, notify_on="warning", **{key: "${chat_hook}"})
    rig.arrive("good.csv", GOOD)
    rig.arrive("<!channel> @here [x](evil.example).csv", BAD)
    [post] = hook.posts
    assert "qty" in post["text"]
    assert not re.search(r"<!|@here|\]\(|evil\.example", post["text"] + post["title"])


def test_a_checkpoints_email_action_is_run(rig, monkeypatch):
    said = []

    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 hello\r\n")
            for line in self.rfile:
                said.append(line)
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    said.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")

    monkeypatch.setattr("socket.getfqdn", lambda *_: "localhost")
    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = {"smtp_address": "127.0.0.1", "smtp_port": server.server_address[1]}
        people = {"sender_alias": "gate@example.com", "receiver_emails": "a@example.com"}
        with_action(rig, class_name="EmailAction", **address, **people)
        result = rig.arrive("a.csv", BAD)
    mail = email.message_from_bytes(max(said, key=len), policy=email.policy.default)
    assert (mail["Subject"], mail["To"]) == ("Rejected: data/a.csv", "a@example.com")
    assert result["url"] in mail.get_body(("plain",)).get_content()


@pytest.mark.parametrize(
    ("kind", "settings", "plugin"),
    [
        ("slack", {"slack_webhook": "https://hooks.slack.com/services/T1/B2/c3"}, "NotifySlack"),
        ("slack", {"slack_token": "xoxb-1-2-abc", "slack_channel": "#data"}, "NotifySlack"),
        (
            "microsoft",
            {"teams_webhook": "https://p.x.logic.azure.com/workflows/a1/triggers/manual/paths/invoke?sig=s"},
            "NotifyWorkflows",
        ),
        ("api", {"url": "https://example.com/in"}, "NotifyJSON"),
    ],
)
def test_actions_become_the_right_service(kind, settings, plugin):
    [target] = targets(rules_with(kind, **settings))
    assert type(target.service()).__name__ == plugin


def test_a_mail_password_arrives_whole():
    login = {"sender_login": "me@example.com", "sender_password": "p@ss/w&rd %41+", "use_tls": True}
    rules = rules_with(
        "email", smtp_address="smtp.example.com", smtp_port=587, receiver_emails="a@b.co, c@d.co", **login
    )
    mail = targets(rules)[0].service()
    assert (mail.user, mail.password, mail.port, mail.secure_mode) == (*list(login.values())[:2], 587, "starttls")
    assert [address for _, address in mail.targets] == ["a@b.co", "c@d.co"]


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        (rules_with("StoreValidationResultAction", notify=["${LATER}", "slack://${LATER}"]), None),
        (rules_with("SNSNotificationAction"), "cannot be run here"),
        (rules_with("slack"), "has no `slack_webhook`"),
        (rules_with("slack", slack_webhook="${LATER}", notify_on="sometimes"), "`notify_on` must be"),
        (rules_with(notify=["slak://SECRET"]), "does not give an address"),
        (rules_with(notify=["slak://${LATER}"]), "does not give an address"),
        (rules_with(notify=["https://host:SECRET/"]), "does not give an address"),
    ],
)
def test_lint_finds_what_could_never_be_sent(rules, words):
    found = faults(rules)
    assert [words in fault and "SECRET" not in fault for fault in found] == ([True] if words else [])


@given(st.lists(st.sampled_from([*"@<>[]()#&\n.:/\\ aé1", "http", "www", "com", "csv", "zip", "here"])).map("".join))
def test_no_text_becomes_a_mention_or_a_link(text):
    assert not re.search(r"[@<>\[\]\n\\]|//|\.(com|zip|csv\w)|[#&:][a-z]|\d\.\d+\.\d+\.\d", alerts.inert(text))


def test_ordinary_names_are_left_alone():
    assert alerts.inert("data/2027/orders_01-02 (v1.5).csv.gz") == "data/2027/orders_01-02 (v1.5).csv.gz"
