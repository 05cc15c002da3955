// Which values of an object are hidden.

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "tests/capture/redaction/forms.hpp"

namespace recount::capture::forms {
namespace {

TEST(Redaction, AnyValueUnderACredentialsKeyIsHidden) {
  for (const std::string_view key : {"password",
                                     "DB_PASSWORD",
                                     "PGPASSWORD",
                                     "adminPassword2",
                                     "passwd",
                                     "db.pass",
                                     "dbpass",
                                     "MYSQL_PWD",
                                     "root_pw",
                                     "passphrase",
                                     "pin",
                                     "token",
                                     "API_TOKEN",
                                     "apiKey",
                                     "APIKEY",
                                     "x-api-key",
                                     "key",
                                     "tls.key",
                                     "sshKey",
                                     "AWS_SECRET_ACCESS_KEY",
                                     "accessKeyId",
                                     "client_secret",
                                     "secret",
                                     "secretId",
                                     "SECRET_KEY_BASE",
                                     "auth",
                                     "masterauth",
                                     "basicAuth",
                                     "Authorization",
                                     "cookie",
                                     "credentials",
                                     "creds",
                                     "psk",
                                     "salt",
                                     "hmac",
                                     "license",
                                     "SENTRY_DSN",
                                     "connectionString",
                                     "connString",
                                     "secureJsonData",
                                     "encryptedData",
                                     "sensitiveValue",
                                     "jaas",
                                     "community",
                                     "activationCode",
                                     "userData",
                                     "passwordHash",
                                     "kubeconfig",
                                     ".dockerconfigjson",
                                     "example.com/token"}) {
    const std::string member = as_json_string(key) + R"(:"#")";
    for (const auto place : {in_config_map, in_annotations, in_custom_spec, in_custom_status})
      expect_hidden(place(member), weak_passwords);
    expect_hidden(in_custom_spec(as_json_string(key) + ":#"), {"482913"});
  }
}

TEST(Redaction, ATokenIsHiddenUnderAnyKey) {
  for (const std::string_view member :
       {R"("foo":"#")", R"("id":"#")", R"("value":"a,#")", R"("url":"https://example.com/v1/#")",
        R"("url":"https://example.com/?q=#")"}) {
    for (const auto place : {in_config_map, in_annotations, in_custom_spec, in_custom_status})
      expect_hidden(place(member), tokens);
  }
  expect_hidden(in_container(R"("args":["serve","#"])"), tokens);
  expect_hidden(in_container(R"("args":["--upstream=#"])"), tokens);
  for (const std::string_view message :
       {"#", "rejected #.", "got \"#\" from x", "GET /v1/# failed"})
    expect_hidden(in_event(message), tokens);
  expect_hidden(in_config_map(R"("#":"admin")"), tokens);
  expect_hidden(R"({"kind":"Pod","metadata":{"managedFields":[{"fieldsV1":{"f:#":{}}}]}})", tokens);
}

TEST(Redaction, AValueThatIsNotPlainIsHiddenUnderAnyKey) {
  expect_hidden(in_config_map(R"("foo":"#")"),
                {"3f2b8c1e-7a4d-4e9b-b6c2-5d8e1f0a9c37", "hunter2", "s3cr3tpw", "P@ssw0rd",
                 "Summer2026", "admin:swordfish", "correct horse battery", "4111111111111111",
                 "abcdef.0123456789abcdef", "K3J4-A9D8-X7F2-M1P0", "MADE_upValue_1", "changeme",
                 "$2y$10$madeup", "my-secret-value", "key-9f86d081884c7d659a2feaa0c55ad015"});
}

TEST(Redaction, FilesAndAddressesGiveUpNoPassword) {
  for (const std::string_view text :
       {"db:\n  pw: #\n",
        "[db]\nx = #\n",
        R"({"x":"#"})",
        "<x>#</x>",
        "machine a login b password #",
        "postgres://app:#@db/shop",
        "redis://:#@cache",
        "nats://#@bus",
        "https://#@git/a.git",
        "mongodb://app:#@a,b/shop",
        "app:#@tcp(db:3306)/shop",
        "jdbc:oracle:thin:app/#@db",
        "jdbc:sqlserver://db;user=a;password=#",
        "Server=db;Pwd=#;",
        "host=db password=#",
        "https://api/?api_key=#",
        "https://a.example/b?sv=1&sig=#",
        "/metrics?token=#",
        "https://hooks.example.com/services/#",
        "https://chat.example/api/webhooks/1/#",
        "https://fn.example/run?code=#",
        "https://api.example/token/#",
        "Bearer #",
        "user=a,password=#",
        "-Xmx1g -Ddb.password=#",
        "-----BEGIN PRIVATE KEY-----\n#\n-----END PRIVATE KEY-----"}) {
    for (const auto place : {in_config_map, in_annotations, in_custom_spec, in_custom_status})
      expect_hidden(place(R"("foo":)" + as_json_string(text)), weak_passwords);
  }
}

TEST(Redaction, CommandsGiveUpNoPassword) {
  for (const std::string_view arguments : {R"("--password=#")",
                                           R"("--password","#")",
                                           R"("-password","#")",
                                           R"("--requirepass","#")",
                                           R"("--password #")",
                                           R"("mysql","-p#")",
                                           R"("sshpass","-p","#")",
                                           R"("redis-cli","-a","#")",
                                           R"("ldapsearch","-w","#")",
                                           R"("curl","-u","app:#")",
                                           R"("curl","--user=app:#")",
                                           R"("curl","-uapp:#")",
                                           R"("curl","-H","X-Api-Key: #")",
                                           R"("sh","-c","echo # | login")",
                                           R"("env","TOKEN=#","app")",
                                           R"("--set","db.password=#")",
                                           R"("--from-literal=token=#")",
                                           R"("--from-literal=a=#")",
                                           R"("/password:#")",
                                           R"("-Djavax.net.ssl.keyStorePassword=#")",
                                           R"("vault","login","#")",
                                           R"("htpasswd","-b","users","app","#")",
                                           R"("rabbitmqctl","add_user","app","#")",
                                           R"("redis-cli","AUTH","#")",
                                           R"("openssl","-passin","pass:#")",
                                           R"("--token","-#")"}) {
    for (const std::string_view field :
         {R"("args":[#])", R"("command":[#])", R"("livenessProbe":{"exec":{"command":[#]}})",
          R"("lifecycle":{"postStart":{"exec":{"command":[#]}}})"}) {
      expect_hidden(in_container(filled(field, arguments)), weak_passwords);
    }
    expect_hidden(in_custom_spec(filled(R"("extraArgs":[#])", arguments)), weak_passwords);
  }
}

TEST(Redaction, SiblingsAndEnclosingKeysSuggestACredential) {
  for (const std::string_view members :
       {R"("params":[{"name":"db.password","value":"#"}])",
        R"("tags":[{"key":"token","value":"#"}])",
        R"("a":[{"type":"password","value":"#"}])",
        R"("a":[{"name":"password","data":"#"}])",
        R"("a":[{"name":"b","sensitive":true,"value":"#"}])",
        R"("a":[{"ParameterKey":"DBPassword","ParameterValue":"#"}])",
        R"("patch":[{"op":"add","path":"/spec/password","value":"#"}])",
        R"("params":[{"default":"#","name":"TOKEN"}])",
        R"("passwords":{"alice":"#"})",
        R"("tokens":["#"])",
        R"("auth":{"users":[{"alice":"#"}]})",
        R"("password":{"value":"#"})",
        R"("apiKeys":[{"name":"ci","key":"#"}])",
        R"("secret":{"key":"#"})",
        R"("env":{"A":"#"})",
        R"("env":["A=#"])",
        R"("env":[{"name":"A","value":"#"}])",
        R"("stringData":{"a":"#"})",
        R"("manifest":{"kind":"Secret","data":{"a":"#"}})",
        R"("secretRef":{"password":"#"})",
        R"("users":[{"name":"a","user":{"client-key-data":"#"}}])"}) {
    expect_hidden(in_custom_spec(members), weak_passwords);
    expect_hidden(in_custom_status(members), weak_passwords);
  }
}

TEST(Redaction, TheFreeFormFieldsOfWellKnownKindsGiveUpNoPassword) {
  for (
      const std::string_view object :
      {R"({"kind":"ConfigMap","binaryData":{"a":"#"}})",
       R"({"kind":"ConfigMap","data":{"labels":"password=#"}})",
       R"({"kind":"StorageClass","parameters":{"restuserkey":"#"}})",
       R"({"kind":"PersistentVolume","spec":{"mountOptions":["password=#"]}})",
       R"({"kind":"PersistentVolume","spec":{"csi":{"volumeAttributes":{"accountKey":"#"}}}})",
       R"({"kind":"Pod","spec":{"volumes":[{"flexVolume":{"options":{"pass":"#"}}}]}})",
       R"({"kind":"Pod","spec":{"a":{"httpGet":{"httpHeaders":[{"name":"Cookie","value":"#"}]}}}})",
       R"({"kind":"Pod","spec":{"a":{"httpGet":{"path":"/health?key=#"}}}})",
       R"({"kind":"Pod","status":{"a":{"terminated":{"message":"bad password: #"}}}})",
       R"({"kind":"ControllerRevision","data":{"spec":{"env":[{"name":"A","value":"#"}]}}})",
       R"({"kind":"ValidatingWebhookConfiguration","webhooks":[{"url":"https://a/hook/#"}]})",
       R"({"kind":"CertificateSigningRequest","spec":{"extra":{"token":["#"]}}})",
       R"({"kind":"TokenReview","spec":{"token":"#"}})",
       R"({"kind":"OAuthAccessToken","refreshToken":"#"})",
       R"({"kind":"Route","spec":{"tls":{"key":"#"}}})",
       R"({"kind":"MachineConfig","spec":{"config":{"a":"#"}}})",
       R"({"kind":"Secret","metadata":{"annotations":{"a":"#"}},"data":{"a":"#"}})",
       R"({"kind":"Service","apiVersion":"serving.knative.dev/v1","spec":{"tokens":["#"]}})",
       R"({"metadata":{"managedFields":[{"fieldsV1":{"f:tokens":{"v:\"#\"":{}}}}]}})",
       R"({"kind":"Status","details":{"causes":[{"message":"bad token=#"}]}})",
       R"({"code":422,"message":"spec.password: Invalid value: \"#\": too short"})"}) {
    expect_hidden(std::string(object), weak_passwords);
  }
}

TEST(Redaction, ANameWithANumberIsKeptUnderAKeyThatAsksForOne) {
  for (const std::string_view member :
       {R"("engine":"#")", R"("nodePool":"#")", R"("chart":"#")", R"("serviceAccount":"#")"}) {
    for (const std::string_view value : {"postgres15", "worker01", "external-secrets"})
      expect_kept(in_custom_spec(filled(member, value)));
    expect_hidden(in_custom_spec(member), tokens);
    expect_hidden(in_custom_spec(R"("passwords":{)" + std::string(member) + '}'), weak_passwords);
  }
  expect_hidden(in_config_map(R"("PASSWORD_DATABASE":"#")"), weak_passwords);
  expect_kept(in_custom_spec(R"("tag":"9f86d08","branch":"feature/SHOP-1234-fix")"));
}

TEST(Redaction, OrdinarySettingsAreKept) {
  for (const std::string_view value : {"debug",
                                       "INFO",
                                       "true",
                                       "8080",
                                       "-1",
                                       "0.25",
                                       "25%",
                                       "512Mi",
                                       "1h30m0s",
                                       "db.t3.large",
                                       "2026-01-01T10:00:00Z",
                                       "2026-01-01",
                                       "eu-west-1",
                                       "IfNotPresent",
                                       "READ_COMMITTED",
                                       "Standard_D2s_v3",
                                       "Europe/Berlin",
                                       "v1.30.2",
                                       "1.2.3-rc.1",
                                       "apps/v1beta1",
                                       "nginx:1.27",
                                       "a.example:5000/shop/api:9f86d08",
                                       "api-59cf487d6-4nt5c",
                                       "vpc-0a1b2c3d4e5f6a7b8",
                                       "10.0.0.0/16",
                                       "fd00::1",
                                       "db.shop.svc:5432",
                                       "/var/run/secrets/tls.key",
                                       "*.example.com",
                                       "*/5 * * * *",
                                       "@every 5m",
                                       "100GiB",
                                       "^1.2.0",
                                       ">=1.2.0 <2.0.0",
                                       "a,b,c",
                                       "https://api.example.com/v1/items?limit=10",
                                       "$(POD_NAME)",
                                       "git@example.com:shop/api.git",
                                       "A=true,B=false",
                                       "-Xmx1g -Dlog.level=debug"}) {
    const std::string member = R"("foo":)" + as_json_string(value);
    for (const auto place : {in_config_map, in_annotations, in_custom_spec, in_custom_status})
      expect_kept(place(member));
  }
  expect_kept(in_container(
      R"("args":["serve","--log-level=debug","--port","80","-p","8080","--token-file=/run/token",)"
      R"("--secret-name","db-secret","--token-ttl=1h","--use-token=false","--password","${PW}","-v"])"));
}

TEST(Redaction, ReferencesSelectorsAndIdsAreKept) {
  expect_kept(in_container(
      R"("env":[{"name":"PASSWORD","valueFrom":{"secretKeyRef":{"name":"db-secret","key":"password"}}}])"));
  expect_kept(
      R"({"kind":"Pod","spec":{"volumes":[{"secret":{"secretName":"a","defaultMode":420}}]}})");
  expect_kept(R"({"kind":"ResourceQuota","spec":{"hard":{"secrets":"10"}}})");
  for (const std::string_view members :
       {R"("passwordSecretRef":{"name":"db-secret","namespace":"shop","key":"password"})",
        R"("auth":{"enabled":true,"type":"basic","existingSecret":"db-secret","tokenTTL":60})",
        R"("imagePullSecrets":[{"name":"registry"}])", R"("selector":{"reset-password":"yes"})",
        R"("tolerations":[{"key":"dedicated","value":"Team7"}])", R"("topologyKey":"zone")",
        R"("ref":{"kind":"RKE2ControlPlane"})", R"("ipv6CidrBlock":"fd00::/64")",
        R"("clusterID":"3f2b8c1e-7a4d-4e9b-b6c2-5d8e1f0a9c37")", R"("version":"v1.30.2+rke2r1")",
        R"("commit":"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b")",
        R"("conditions":[{"type":"TokenValid","status":"False","reason":"Token_Expired"}])"}) {
    expect_kept(in_custom_spec(members));
    expect_kept(in_custom_status(members));
  }
}

TEST(Redaction, TheKindThatTheCallerGivesChoosesTheRule) {
  EXPECT_EQ(stored(R"({"kind":"PartialObjectMetadata","metadata":{"annotations":{"a":"b"}}})",
                   Hiding::unless_harmless, "Secret"),
            R"({"kind":"PartialObjectMetadata","metadata":{"annotations":{"a":"<hidden>"}}})");
}

TEST(Redaction, KeepingValuesHidesOnlyTheDataOfSecrets) {
  const std::string plain = in_container(R"("env":[{"name":"PASSWORD","value":"a b"}],"pin":1)");
  EXPECT_EQ(stored(plain, Hiding::secret_data_only), plain);
  const std::string_view secret =
      R"({"kind":"Secret","metadata":{"annotations":{"owner":"Shop team","copy":"#",)"
      R"("openshift.io/token-secret.value":"#"}},"data":{"a":"#"}})";
  std::string original = filled(secret, "swordfish");
  original.replace(original.rfind("swordfish"), 9, "c3dvcmRmaXNo");
  EXPECT_EQ(stored(original, Hiding::secret_data_only), filled(secret, hidden_marker));
  EXPECT_EQ(stored(in_custom_spec(R"("manifest":)" + original), Hiding::secret_data_only),
            in_custom_spec(R"("manifest":)" + filled(secret, hidden_marker)));
}

TEST(Redaction, OriginalsAreInDocumentOrder) {
  JsonParser parser;
  const Json object =
      parser.parse(in_custom_spec(R"("pin":7,"a":"b","u":"x://a:c@d","z":"<hidden>")"));
  std::vector<std::string> originals;
  for (const Json original : redact(object, "", Hiding::unless_harmless).originals)
    originals.push_back(original.scalar());
  EXPECT_THAT(originals, testing::ElementsAre("7", "x://a:c@d", "<hidden>"));
}

TEST(Redaction, RedactingAgainChangesNothingInArbitraryText) {
  const std::vector<std::string_view> parts{
      "password",   "token", "value", "data",     "name",   "key",  "kind",
      "Secret",     "-p",    "--",    "-u",       "=",      ":",    " ",
      "\"",         "\\",    "'",     "{",        "}",      "[",    ",",
      "/",          "://",   "https", "@",        "?",      "&",    ";",
      "\n",         "a",     "1",     "<hidden>", "Bearer", "hook", "Zx9qT4mWp2Lk",
      "-----BEGIN", "$(",    "login", "Ref"};
  std::mt19937 random(1);
  const auto text = [&] {
    std::string joined;
    for (auto count = 1 + random() % 6; count > 0; --count)
      joined += parts[random() % parts.size()];
    return as_json_string(joined);
  };
  for (int round = 0; round < 2000 && !HasFailure(); ++round) {
    const std::string once = without_credentials(text() + text());
    EXPECT_EQ(without_credentials(once), once);
    const std::string members = text() + ":{\"name\":" + text() + ",\"value\":" + text() +
                                ",\"key\":" + text() + "},\"args\":[" + text() + ',' + text() +
                                ',' + text() + "],\"message\":" + text();
    for (const auto place : {in_container, in_annotations, in_custom_spec, in_custom_status})
      stored(place(members));
  }
}

}  // namespace
}  // namespace recount::capture::forms
