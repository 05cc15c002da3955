// Which parts of a message are hidden.

#include <utility>

#include "tests/capture/redaction/forms.hpp"

namespace recount::capture::forms {
namespace {

TEST(Redaction, MessagesGiveUpNoPassword) {
  for (const std::string_view message :
       {"password=#",
        "password = #",
        "password: #",
        "password:#",
        "login failed (password: # was refused)",
        R"({"password":"#"})",
        R"({"password": "two #"})",
        R"(body "{\"apiKey\":\"#\"}")",
        R"({"pin":#})",
        "{'token': '#'}",
        ":password => \"#\"",
        "<password>#</password>",
        "map[password:# user:a]",
        R"(Config{Password:"#"})",
        R"(core.EnvVar{Name:"A", Value:"#"})",
        R"({"name":"A","value":"#"})",
        R"(patch {"data":{"a":"#"}} refused)",
        R"(map[string]interface {}{"stringData":map[string]interface {}{"a":"#"}})",
        R"({"args":["x","#"]})",
        R"(["--token","#"])",
        R"("credentials":{"a":"#"})",
        "values:\n  password: two #\n  a: b",
        "values:\n  token: |\n    #\n",
        "Authorization: Bearer #",
        "authorization: Basic #",
        "Authorization:[Bearer #]",
        R"("Authorization":"Token #")",
        "X-Auth-Token: #",
        "password for user bob: #",
        "setPassword(#)",
        "password -> #",
        "password= #",
        "password:\n  #",
        R"(<a:Password Type="x">#</a:Password>)",
        R"(<Password value="#"/>)",
        "&quot;password&quot;:&quot;#&quot;",
        "%22token%22%3A%22#%22",
        "('password', '#')",
        "mysql -p'#'",
        "adminPassword #",
        "the token is #",
        R"(Authorization: Digest response="#")",
        "Cookie: a=b; c=#",
        "sent Bearer #",
        "the password is #",
        "with password #",
        "invalid token \"#\"",
        "invalid API key '#'",
        "export AWS_SECRET_ACCESS_KEY=#",
        "CREATE USER a IDENTIFIED BY '#'",
        "exec [mysql -uroot -p# shop]",
        "ran curl -u app:# x",
        "ran redis-cli -a # ping",
        "ran app --client-secret # -v",
        "dial app:#@tcp(db)/shop",
        "GET https://b.example/o?X-Amz-Signature=#&a=b",
        "next=a%3Fb&token%3D#",
        "Post \"https://hooks.example.com/#\": EOF",
        "-----BEGIN RSA PRIVATE KEY-----\n#",
        "spec.containers[0].env[1].value: Invalid value: \"#\": bad"}) {
    expect_hidden(in_event(message), weak_passwords);
    expect_hidden(in_custom_status(R"("conditions":[{"message":)" + as_json_string(message) + "}]"),
                  weak_passwords);
  }
}

TEST(Redaction, ACredentialIsFoundAwayFromItsName) {
  for (const std::string_view message : {"Incorrect API key provided: #.",
                                         "password set to #",
                                         "the new password will be #",
                                         "Password for admin is #",
                                         "password is: #",
                                         "password (plain): #",
                                         "token value: #",
                                         "env DB_PASSWORD has value #",
                                         "SET PASSWORD FOR a = '#'",
                                         "IDENTIFIED WITH mysql_native_password BY '#'",
                                         R"(~ password = "old" -> "#")",
                                         R"(password changed from "old" to "#")",
                                         R"(expected token "old" but got "#")",
                                         "Authorization header: Basic #",
                                         R"(Authorization: OAuth oauth_token="#")",
                                         "password:\n#",
                                         "password:\n- #",
                                         "kind: Secret\ndata:\n  a: b\n  c: #\ntype: Opaque",
                                         "secrets:\n  a: #",
                                         R"(<entry key="password">#</entry>)",
                                         "\x1b[1mpassword\x1b[0m=#",
                                         "password\\u003d#",
                                         "&lt;password&gt;#&lt;/password&gt;",
                                         "echo # | docker login",
                                         "echo 'root:#' | chpasswd",
                                         "create secret generic a --from-literal=b=#",
                                         "https://a.example/;jsessionid=#",
                                         "https://api.example/bot123:#/send",
                                         "failed to check password: # too short",
                                         "failed to log in with token: # too short",
                                         "reason=ReconcileError message=client secret: # count=1",
                                         "failed to parse token: #"}) {
    expect_hidden(in_event(message), weak_passwords);
  }
  for (const std::string_view message :
       {"the secret is #", "jwt # expired", "PSK # mismatch", "GET https://a.example/apikey/#/list",
        "failed to parse token: #: too short"}) {
    expect_hidden(in_event(message), {"hunter2", "Summer2026!", "MADE-UP-2222"});
  }
  EXPECT_EQ(without_credentials("a:\n  data:\n    b: c\n  type: d"),
            "a:\n  data:\n    <hidden>\n  type: d");
}

TEST(Redaction, TheCauseAfterACredentialsNameStaysReadable) {
  for (const std::string_view message :
       {"oauth2: cannot fetch token: 400 Bad Request", "could not get token: invalid_grant",
        "error getting credentials: NoCredentialProviders: no valid providers in chain",
        R"(Failed to create secret: admission webhook "a.example" denied the request)",
        "unable to get token: x509: certificate signed by unknown authority",
        "error fetching token: net/http: TLS handshake timeout",
        "failed to retrieve credentials: exit status 1",
        R"(failed to get credentials: ProviderConfig.aws.upbound.io "default" not found)",
        "configmap references non-existent config key: LOG_LEVEL", "missing key: tls.crt",
        "Created secret: shop/web-tls", "exceeded quota: q, requested: secrets=1, used: secrets=10",
        "password successfully rotated", "the token provided is invalid", "pass 2 of 3",
        "cannot read token from web-1", "GET https://vault.example/v1/auth/token/lookup-self"}) {
    EXPECT_EQ(without_credentials(message), message);
  }
}

TEST(Redaction, OnlyTheCredentialInAMessageIsHidden) {
  const std::initializer_list<std::pair<std::string_view, std::string_view>> forms{
      {"dial amqp://app:#@mq:5672/a failed", "p@ss:w"},
      {"redis://:#@a,redis://:#@b", "one"},
      {"jdbc:mysql://db/shop?Password=#&ssl=1", "a=b"},
      {"host=db password='#' port=1", "two words"},
      {R"(curl "https://api/?access_token=#")", "abc"},
      {"--oidc-client-secret=#", "a&b;c d"},
      {"PGPASSWORD=# psql", "a&b;c"},
      {"Server=db;clientSecret=#;Port=1", "a&b c"},
      {R"(["--token=#","-v"])", "a;b"},
      {R"(sh -c "app --password=\"#\"")", "a b"},
      {R"({"password":"#","user":"a"})", R"(a\"b)"},
      {"hook [app --password # -v] failed", "one"},
      {"postgres://app:#@db/shop?to=a@b", "a/b+c="},
      {"http://a:80,https://#@git/a.git", "ghp_abc"},
      {"bad key # in file", "-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----"}};
  for (const auto& [form, value] : forms)
    EXPECT_EQ(without_credentials(filled(form, value)), filled(form, hidden_marker));
}

TEST(Redaction, MessagesStayReadable) {
  for (const std::string_view message :
       {R"(secret "db" not found)",
        "couldn't find key password in Secret shop/db",
        "couldn't find key DB_URL in Secret shop/db-login",
        "Created pod: api-59cf487d6-4nt5c",
        "pod api-59cf487d6-4nt5c_shop(3f2b8c1e-7a4d-4e9b-b6c2-5d8e1f0a9c37) was evicted",
        "got a/b@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "expected rendered-master-9f86d081884c7d659a2feaa0c55ad015",
        "i-0a1b2c3d4e5f6a7b8 is gone",
        R"(MountVolume.SetUp failed for volume "api-token" : secret "api-token" not found)",
        "failed to fetch oauth token: unexpected status: 401 Unauthorized",
        "the token has expired",
        "password authentication failed for user \"app\"",
        "no basic auth credentials",
        "cannot get credentials: cannot get secret: Secret \"aws\" not found",
        R"(Post "https://policy-webhook.system.svc:443/webhook/validate?timeout=10s": EOF)",
        "1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }",
        R"(spec.replicas: Invalid value: -1: must be greater than 0)",
        "dial oauth-server:443",
        R"(Could not update secret "openshift-config/pull-secret" (41 of 190): the server is down)",
        "OAuthServerRouteEndpointAccessibleControllerAvailable: Get x",
        "ssh://git@host:22/repo",
        "docker://app:1.2@sha256:abc",
        "https://host:8443/a@b",
        "--token-file=/run/token",
        "password=",
        "http://web:80?mail=a@b",
        "--password=$(KEY)",
        "mountToken=false",
        "app --no-password -v"}) {
    EXPECT_EQ(without_credentials(message), message);
  }
}

TEST(Redaction, LongRepetitiveMessagesAreRead) {
  for (const std::string_view unit :
       {"@", "://", "token=$(", "-token ", "a:b", "\\", "a/", "key "}) {
    std::string text;
    while (text.size() < 200'000) text += unit;
    const std::string once = without_credentials(text);
    EXPECT_TRUE(without_credentials(once) == once) << unit;
  }
}

}  // namespace
}  // namespace recount::capture::forms
