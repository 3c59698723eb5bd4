"""The compiled Bicep, held against the code that will run on it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from arm import Azure
from ruamel.yaml import YAML

from blobgate.cli.deploy import deployment
from blobgate.cli.local.functions import load_functions
from blobgate.service import doctor, jobs, triggers
from blobgate.service.cloud import Cloud
from blobgate.service.settings import OUTPUT, RUNS, WEB, Settings

ROOT = Path(__file__).parents[2]
BASE = {"environmentName": "prod", "location": "westeurope"}
THEIRS = "/subscriptions/theirs/resourceGroups/lake/providers/Microsoft.Storage/storageAccounts/mylake"
VARIANTS = {
    "new": {},
    "existing": {"dataAccountId": THEIRS, "operatorId": "ada", "alertEmail": "ops@example.com"},
    "locked": {"dataAccountId": THEIRS, "systemTopicName": "old", "siteAllowedIps": "192.0.2.0/24, 203.0.113.7/32,"},
}
ROLES = {
    "b7e6dc6d-f1e8-4753-8033-0f276bb0955b": "blob owner",
    "ba92f5b4-2d11-453d-a403-e96b0029c9fe": "blob contributor",
    "974c5e8b-45b9-4653-ba55-5f855dd0fb88": "queue contributor",
    "c6a89b2d-59bc-44d0-9896-0f6e12d7b80a": "queue sender",
    "d5a91429-5739-47e2-a06b-3470a27159e7": "event sender",
    "3913510d-42f4-4e42-8a64-420c390055eb": "metrics publisher",
}
pytestmark = pytest.mark.skipif(not shutil.which("bicep"), reason="Bicep is not on PATH")


@pytest.fixture(scope="module")
def templates():
    compiled = {}
    for path in (ROOT / "infra").glob("*.bicep"):
        done = subprocess.run(["bicep", "build", path, "--no-restore", "--stdout"], capture_output=True, text=True)
        # A misspelt property is only a warning, so any diagnostic fails.
        assert (done.returncode, done.stderr) == (0, "")
        compiled[path.stem] = json.loads(done.stdout)
    return compiled


def deployed(templates, variant):
    azure, parameters = Azure(), BASE | VARIANTS[variant]
    if "dataAccountId" in parameters:
        azure.add({"type": "Microsoft.Storage/storageAccounts", "name": "mylake", "location": "northeurope"})
    if "systemTopicName" in parameters:
        azure.add({"type": "Microsoft.EventGrid/systemTopics", "name": "old"})
    azure.outputs = {name: entry["value"] for name, entry in azure.deploy(templates["main"], parameters).items()}
    given = {name: azure.outputs[output] for name, output in deployment.SUBSCRIPTION_PARAMETERS.items()}
    azure.deploy(templates["subscriptions"], given, azure.outputs["BLOBGATE_DATA_GROUP"])
    return azure


@pytest.fixture(params=VARIANTS)
def azure(templates, request):
    return deployed(templates, request.param)


def config_of(azure, name):
    return next(config for config in azure.of("Web/sites/config") if config.name.endswith(f"/{name}")).properties


def inside(azure, kind, account):
    names = [resource.name.split("/") for resource in azure.of(f"Storage/storageAccounts/{kind}")]
    return {name for owner, _, name in names if owner == account}


def roles_of(azure, principal):
    """Each role with the start of its resource's name, which is all but the unique token."""
    return {
        (re.sub(r"-?[0-9a-f]{13}$", "", grant.scope.split("/")[-1]), ROLES[grant.properties.roleDefinitionId[-36:]])
        for grant in azure.of("Authorization/roleAssignments")
        if grant.properties.principalId == principal
    }


class Identity:
    def __init__(self, client_id):
        self.client_id = client_id

    def get_token(self, *scopes, **options):
        raise AssertionError("Making a client needs no token.")


def test_the_settings_give_the_code_every_client_with_the_apps_identity(azure):
    asked = []
    settings = Settings(config_of(azure, "appsettings"), lambda client: asked.append(client) or Identity(client))
    data = azure.outputs["BLOBGATE_DATA_ACCOUNT"]
    [web] = [c.name for c in azure.of("Storage/storageAccounts/blobServices/containers") if c.name.endswith(WEB)]
    site = web.split("/")[0]
    assert settings.data().url == f"https://{data}.blob.example/"
    assert settings.queues().url.startswith(f"https://{data}.queue.example")
    assert settings.docs().url == f"https://{site}.blob.example/"
    assert settings.site_url() == f"https://{site}.web.example"
    settings.topic()
    assert asked == [azure.of("ManagedIdentity/userAssignedIdentities")[0].state.clientId] * 4
    assert azure.of("Storage/storageAccounts/blobServices")[0].properties.staticWebsite.enabled
    assert azure.of("EventGrid/topics")[0].properties.inputSchema == "CloudEventSchemaV1_0"

    assert config_of(azure, "appsettings").CHECK_MEMORY_MB == "1448"
    mount = config_of(azure, "azurestorageaccounts").config
    assert mount.mountPath == settings.config_folder
    assert mount.accountName == azure.outputs["BLOBGATE_RULES_ACCOUNT"]
    assert mount.shareName == deployment.SHARE
    assert inside(azure, "fileServices/shares", mount.accountName) == {deployment.SHARE, deployment.REPLACED}


def test_every_trigger_has_its_connection_queue_and_container(azure):
    data, settings = azure.outputs["BLOBGATE_DATA_ACCOUNT"], config_of(azure, "appsettings")
    triggers = [function.trigger for function in load_functions(ROOT)]
    for connection in {trigger.get("connection") for trigger in triggers} - {None} | {"AzureWebJobsStorage"}:
        assert {f"{connection}__{part}" for part in ("blobServiceUri", "queueServiceUri", "clientId")} <= set(settings)
        assert settings[f"{connection}__credential"] == "managedidentity"
    queues = {trigger["queueName"] for trigger in triggers if "queueName" in trigger}
    assert inside(azure, "queueServices/queues", data) == queues >= {doctor.POISON_QUEUE}
    watched = {trigger["path"].split("/")[0] for trigger in triggers if "path" in trigger}
    assert inside(azure, "blobServices/containers", data) == watched | {OUTPUT, RUNS, doctor.DEAD_LETTERS}
    assert not {"FUNCTIONS_WORKER_RUNTIME", "FUNCTIONS_EXTENSION_VERSION", "WEBSITE_RUN_FROM_PACKAGE"} & set(settings)


def reaches(subscription, event):
    rule = subscription.properties.filter
    tests = {
        "StringNotIn": lambda value, values: value not in values,
        "StringContains": lambda value, values: values[0] in value,
        "StringNotContains": lambda value, values: values[0] not in value,
    }
    fields = {"subject": event["subject"], "data.api": event["data"]["api"]}
    return (
        event["eventType"] in rule.includedEventTypes
        and event["subject"].startswith(rule.subjectBeginsWith)
        and all(tests[each.operatorType](fields[each.key], each["values"]) for each in rule.advancedFilters)
    )


@pytest.mark.parametrize(
    ("kind", "api", "blob", "ways"),
    [
        ("BlobCreated", "PutBlob", "data/blobs/a/b.csv", ["blobgate-created"]),
        ("BlobCreated", "FlushWithClose", "data/blobs/b.csv", ["blobgate-created"]),
        ("BlobCreated", "PutBlockList", "data/blobs/b #2.csv", ["blobgate-created-with-hash"]),
        ("BlobRenamed", "SftpRename", "data/blobs/b #2.csv", ["blobgate-renamed"]),
        ("BlobCreated", "SftpCommit", "data/blobs/b.csv", ["blobgate-created"]),
        ("BlobCreated", "SftpCreate", "data/blobs/b.csv", []),
        ("BlobCreated", "SftpWrite", "data/blobs/b.csv", []),
        ("BlobCreated", "SftpWrite", "data/blobs/b #2.csv", []),
        ("BlobCreated", "PutBlob", "database/blobs/b.csv", []),
        ("BlobCreated", "PutBlob", "output/blobs/b.csv.json", []),
        ("BlobDeleted", "DeleteBlob", "data/blobs/b.csv", []),
    ],
)
def test_each_finished_file_takes_one_way_to_the_app(templates, kind, api, blob, ways):
    subject = f"/blobServices/default/containers/{blob}"
    event = {"eventType": f"Microsoft.Storage.{kind}", "subject": subject, "data": {"api": api}}
    subscriptions = deployed(templates, "new").of("EventGrid/systemTopics/eventSubscriptions")
    assert [each.name.split("/")[1] for each in subscriptions if reaches(each, event)] == ways
    if ways:
        assert [job.file for job in jobs.parse(json.dumps(event).encode(), "1")] == [blob.replace("/blobs/", "/")]


def test_subscriptions_end_at_real_functions_and_keep_dead_letters(azure):
    functions = load_functions(ROOT)
    [blob] = [function for function in functions if function.kind == "blob"]
    assert str(blob.trigger["source"]) == "EventGrid"
    for each in azure.of("EventGrid/systemTopics/eventSubscriptions"):
        dead = each.properties.deadLetterWithResourceIdentity.deadLetterDestination.properties
        assert dead.blobContainerName == doctor.DEAD_LETTERS
        if "destination" in each.properties:
            assert f"functionName=Host.Functions.{blob.name}&" in each.properties.destination.properties.endpointUrl
        else:
            queue = each.properties.deliveryWithResourceIdentity.destination.properties.queueName
            assert [f.name for f in functions if f.trigger.get("queueName") == queue] == ["gx_validate_queue"]


def test_each_identity_has_the_roles_it_needs_and_no_more(templates):
    azure = deployed(templates, "existing")
    assert roles_of(azure, azure.of("ManagedIdentity/userAssignedIdentities")[0].state.principalId) == {
        *[(account, role) for account in ("mylake", "host") for role in ("blob owner", "queue contributor")],
        *[("site", "blob contributor"), ("verdicts", "event sender"), ("appi", "metrics publisher")],
    }
    assert roles_of(azure, "principal of mylake-events") == {("mylake", "queue sender"), ("mylake", "blob contributor")}
    assert roles_of(azure, "ada") == {
        *[("mylake", "blob contributor"), ("mylake", "queue contributor")],
        *[("site", "blob contributor"), ("verdicts", "event sender")],
    }
    assert len(azure.of("Authorization/roleAssignments")) == 13


def test_nothing_is_public_and_only_the_mount_has_a_key(azure):
    for made in azure.written:
        given = made.properties
        if made.type.endswith("/storageAccounts"):
            assert (given.minimumTlsVersion, given.allowBlobPublicAccess) == ("TLS1_2", False)
            assert given.allowSharedKeyAccess == (made.name == azure.outputs["BLOBGATE_RULES_ACCOUNT"])
        assert given.get("publicAccess", "None") == "None"
        assert ("KEY of" in json.dumps(given)) == made.name.endswith("/azurestorageaccounts")
    [app], [topic] = azure.of("Web/sites"), azure.of("EventGrid/topics")
    assert app.properties.httpsOnly and topic.properties.disableLocalAuth
    assert app.properties.siteConfig.minTlsVersion == topic.properties.minimumTlsVersionAllowed == "1.2"
    assert "KEY" not in json.dumps(azure.outputs)


def test_an_account_of_the_users_only_gains_things_and_in_its_own_group(templates):
    azure = deployed(templates, "existing")
    touched = [made for made in azure.written if "mylake" in made.name + made.get("scope", "")]
    assert {made.group for made in touched} == {"lake"}
    kinds = {made.type.split("/")[-1] for made in touched}
    assert kinds == {"containers", "queues", "roleAssignments", "systemTopics", "eventSubscriptions"}
    assert azure.of("EventGrid/systemTopics")[0].location == "northeurope"


def test_an_allow_list_shuts_the_site_but_not_to_the_app(templates):
    azure = deployed(templates, "locked")
    firewalls = {
        made.name[:4]: made.properties.networkAcls for made in azure.written if "networkAcls" in made.properties
    }
    assert {name: rules.defaultAction for name, rules in firewalls.items()} == {
        "site": "Deny", "host": "Allow", "rule": "Allow",
    }  # fmt: skip
    assert firewalls["site"].ipRules == [{"value": "192.0.2.0/24"}, {"value": "203.0.113.7"}]
    assert firewalls["site"].virtualNetworkRules == [{"id": azure.of("Web/sites")[0].properties.virtualNetworkSubnetId}]
    assert roles_of(azure, "principal of old") == {("mylake", "queue sender"), ("mylake", "blob contributor")}
    assert not deployed(templates, "new").of("Network/virtualNetworks")


def test_deploying_again_keeps_the_operators_settings_and_every_name(templates):
    azure = deployed(templates, "new")
    names = set(azure.resources)
    config_of(azure, "appsettings").update(SLACK_URL="https://chat.example/hook", ROOT_FOLDER_PATH="/wrong")
    azure.deploy(templates["main"], BASE)
    settings = config_of(azure, "appsettings")
    assert (settings.SLACK_URL, settings.ROOT_FOLDER_PATH) == ("https://chat.example/hook", "/mounts/config")
    assert set(azure.resources) == names


def test_the_alert_matches_the_line_that_an_unrouted_file_logs(templates, storage, topic, caplog):
    values = {
        "DATA_STORAGE": storage,
        "STATIC_WEB_URL": "https://site.example",
        "ROOT_FOLDER_PATH": str(ROOT / "config"),
    }
    cloud = Cloud(Settings(values | {"EVENT_GRID_ENDPOINT": topic.endpoint, "EVENT_GRID_KEY": topic.key}), settle=0)
    cloud.prepare()
    cloud.data.upload_blob("stray.csv", b"a\n1\n")
    triggers.on_blob(cloud, "data", "stray.csv")
    [line] = [json.loads(record.message) for record in caplog.records if record.levelname == "ERROR"]

    azure = deployed(templates, "existing")
    [alert] = azure.of("Insights/scheduledQueryRules")
    conditions = re.findall(
        r"tostring\(line\.(\w+)\) (?:== (\S+)|in \((.*)\))", alert.properties.criteria.allOf[0].query
    )
    assert {field: f'"{line[field]}"' in one + many for field, one, many in conditions} == {
        "blobgate": True,
        "status": True,
    }
    assert azure.of("Insights/actionGroups")[0].properties.emailReceivers[0].emailAddress == "ops@example.com"
    assert len(alert.properties.actions.actionGroups) == 1


def test_azd_and_the_commands_find_what_they_look_for(templates):
    azure = deployed(templates, "new")
    assert set(deployment.OUTPUTS) <= set(azure.outputs)
    [service] = YAML(typ="safe").load(ROOT / "azure.yaml")["services"]
    assert azure.of("Web/sites")[0].tags == {"azd-service-name": service}
    given = json.loads((ROOT / "infra" / "main.parameters.json").read_bytes())["parameters"]
    declared = templates["main"]["parameters"]
    assert {name for name, entry in declared.items() if "defaultValue" not in entry} <= set(given) <= set(declared)
