#include "runtime/redact/rules.h"

const struct rule redaction_rules[] = {
    {RULE_NAME_PART, .words =
                         "token secret password passwd passphrase passcode credential apikey "
                         "accesskey authorization privatekey privkey authkey signingkey "
                         "sshkey encryptionkey deploykey licensekey masterkey accountkey "
                         "pkcspin hsmpin pivpin tokenpin "
                         "artapi webhook otlpheaders logsheaders tracesheaders metricsheaders"},
    {RULE_NAME_WORD, .words =
                         "auth oauth bearer cookie cookies cred creds jwt otp totp pass pat pw "
                         "pwd pswd psw psk dbpass keypass pgpass sshpass storepass passin "
                         "passout srcstorepass deststorepass requirepass rootpw bindpw "
                         "mnemonic"},
    {RULE_DOUBTFUL_WORD, .words = "key keys keystore kubeconfig login salt sas session sessionid "
                                  "sig signature hmac dsn"},
    {RULE_PUBLIC_WORD, .words = "public pub cache sort project primary partition routing host recv "
                                "default idempotency object restore"},
    {RULE_ABOUT_WORD, .words = "type t kind mode method methods scheme helper helpers provider "
                               "store backend prompt stdin user username name names id ids arn "
                               "url uri endpoint address host domain realm audience scope scopes "
                               "header field format algorithm policy prefix pattern var env "
                               "file files filename path dir directory root sock socket program "
                               "command cmd h cflags cxxflags ldflags libs library libraries "
                               "version fingerprint expiration expires at"},
    {RULE_AMOUNT_WORD,
     .words = "max min maxlen minlen num len length size sz count limit ttl timeout lifetime "
              "expiry bits bytes width depth rounds retries port total tokens "
              "jobserver"},
    {RULE_SWITCH_WORD, .words = "no have has use with without enable disable allow skip need "
                                "require ask show hide redact"},
    {RULE_DOMAIN_WORD, .words = "com org net io dev co app cloud internal corp"},

    {RULE_SETTING, .words =
                       "y n m on off yes no true false null nil none auto enable disable enabled "
                       "disabled required optional always never default system bundled static "
                       "shared undefined unset notfound redacted stdin string str"},
    {RULE_SETTING, .words =
                       "basic digest bearer negotiate ntlm pam ldap gssapi kerberos trust peer "
                       "ident md5 scram-sha-256 oauth oauth2 oidc sso include omit same-origin "
                       "expired invalid missing"},
    {RULE_EXTENSION, .words =
                         "a c cc cpp d go h hpp java js lo o py rs s so ts rlib rmeta jar "
                         "asc cfg conf crt der env gpg gz ini jks json key kdbx p12 p8 pem pfx "
                         "pub sh tar toml txt xml yaml yml zip"},
    {RULE_PLACEHOLDER, .words = "admin build changeme dummy example guest mysql pass password "
                                "postgres redis root secret test testing token user"},
    {RULE_SCHEME, .words = "apikey basic bearer bot digest negotiate token"},

    {RULE_TOKEN, .words = "ghp_ gho_ ghs_ ghu_ ghr_ github_pat_", .bytes = "_", .count = 30},
    {RULE_TOKEN, .words = "glpat- glrt- gldt- glptt- glcbt-", .bytes = "_-", .count = 20},
    {RULE_TOKEN, .words = "npm_ hf_ sk- dop_v1_ shpat_ sqp_ squ_ sqa_ pul- lin_api_", .count = 30},
    {RULE_TOKEN, .words = "rubygems_ AKCp dapi AGE-SECRET-KEY-", .count = 32},
    {RULE_TOKEN, .words = "sk_live_ sk_test_ rk_live_ whsec_", .count = 20},
    {RULE_TOKEN, .words = "AKIA ASIA", .count = 16},
    {RULE_TOKEN, .words = "pypi-Ag AIza sk-ant- sk-proj-", .bytes = "_-", .count = 30},
    {RULE_TOKEN, .words = "xoxb- xoxp- xoxa- xoxr- xapp- GOCSPX- dckr_pat_ glsa_ hvs. hvb.",
     .bytes = "_-", .count = 20},
    {RULE_TOKEN, .words = "eyJhbG eyJ0eX eyJraW ya29. SG.", .bytes = "_-.", .count = 30},
    /* The first lines of private keys, in base64. */
    {RULE_TOKEN,
     .words = "LS0tLS1CRUdJTiBQUklW LS0tLS1CRUdJTiBSU0EgUFJJ LS0tLS1CRUdJTiBFQyBQUklW "
              "LS0tLS1CRUdJTiBPUEVOU1NI LS0tLS1CRUdJTiBQR1AgUFJJ",
     .bytes = "+/=", .count = 20},
    {RULE_URL,
     .words = "hooks.slack.com/services/ hooks.slack.com/workflows/ "
              "hooks.slack.com/triggers/ discord.com/api/webhooks/ "
              "discordapp.com/api/webhooks/ webhook.office.com/webhookb2/ "
              "outlook.office.com/webhook/ hooks.zapier.com/hooks/catch/ "
              "api.telegram.org/bot hc-ping.com/ api.netlify.com/build_hooks/",
     .count = 8},
    {RULE_PHRASE, .words = "IDENTIFIED_BY_ identified_by_ PASSWORD_ password_", .bytes = "_"},
    {RULE_READER, .words = "--password-stdin --with-token --passphrase-fd chpasswd passwd"},

    {RULE_FLAG, .words = "-p", .programs = "sshpass", .count = 1},
    {RULE_FLAG, .words = "-p",
     .programs = "twine mongo mongosh mongodump mongorestore mongoimport mongoexport "
                 "useradd usermod cqlsh vsce ovsx"},
    {RULE_FLAG, .words = "-p",
     .programs = "docker podman buildah nerdctl skopeo crane oras helm az oc cf conan",
     .subcommands = "login"},
    {RULE_FLAG, .words = "-p", .programs = "poetry uv pdm", .subcommands = "publish"},
    {RULE_FLAG, .words = "-P",
     .programs = "zip unzip sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub"},
    {RULE_FLAG, .words = "-P -N", .programs = "ssh-keygen"},
    {RULE_FLAG, .words = "-p -P -w", .programs = "security"},
    {RULE_FLAG, .words = "/p", .programs = "signtool signtool.exe"},
    {RULE_FLAG, .words = "-a", .programs = "redis-cli valkey-cli"},
    {RULE_FLAG, .words = "-a", .programs = "hatch", .subcommands = "publish"},
    {RULE_FLAG, .words = "-w",
     .programs = "ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami"},
    {RULE_FLAG, .words = "-k -sk", .programs = "dotnet nuget choco", .subcommands = "push delete"},
    {RULE_FLAG, .words = "-k -K -hmac", .programs = "openssl"},
    {RULE_FLAG, .words = "-t", .programs = "codecov codecovcli anaconda influx vercel"},
    {RULE_FLAG, .words = "-c -A -X", .programs = "snmpget snmpwalk snmpset"},
    {RULE_FLAG, .words = "-b --body", .programs = "gh", .subcommands = "secret"},
    {RULE_FLAG, .words = "--value", .programs = "az aws", .subcommands = "secret put-parameter"},
    {RULE_FLAG, .words = "--from-literal", .programs = "kubectl oc", .subcommands = "secret",
     .bytes = "="},
    {RULE_FLAG, .words = "-b", .programs = "curl", .bytes = "="},
    {RULE_FLAG, .words = "-u -U -E --user --proxy-user --cert --proxy-cert", .programs = "curl",
     .bytes = ":"},
    {RULE_FLAG, .words = "-a", .programs = "http https xh", .bytes = ":"},
    {RULE_FLAG, .words = "-A -P", .programs = "ab", .bytes = ":"},
    {RULE_FLAG, .words = "--user", .programs = "etcdctl", .bytes = ":"},
    {RULE_FLAG, .words = "-u", .programs = "lftp", .bytes = ","},
    {RULE_FLAG, .words = "-U --user", .programs = "smbclient rpcclient net", .bytes = "%"},
    {RULE_JOINED_FLAG, .words = "-p",
     .programs = "mysql mysqldump mysqladmin mysqlimport mysqlcheck mariadb mariadb-dump "
                 "mariadb-admin 7z 7za 7zz rar unrar"},
    {RULE_JOINED_FLAG, .words = "/p /gp", .programs = "xfreerdp xfreerdp3 wlfreerdp"},
    {RULE_OPERAND, .words = "", .programs = "vault bao cargo", .subcommands = "login", .count = 1},
    {RULE_OPERAND, .words = "", .programs = "vault bao", .subcommands = "unseal", .count = 1},
    {RULE_OPERAND, .words = "", .programs = "snyk redis-cli valkey-cli", .subcommands = "auth AUTH",
     .count = 1},
    {RULE_OPERAND, .words = "", .programs = "ngrok", .subcommands = "authtoken add-authtoken",
     .count = 1},
    {RULE_OPERAND, .words = "", .programs = "nuget", .subcommands = "setApiKey setapikey",
     .count = 1},
    {RULE_OPERAND, .words = "", .programs = "mysqladmin mariadb-admin", .subcommands = "password",
     .count = 1},
    {RULE_OPERAND, .words = "", .programs = "rabbitmqctl cf",
     .subcommands = "add_user change_password auth", .count = 2},
    {RULE_OPERAND, .words = "", .programs = "poetry", .subcommands = "config", .count = 3},
    {RULE_OPERAND, .words = "", .programs = "bundle bundler", .subcommands = "config"},
    {RULE_OPERAND, .words = "", .programs = "wpa_passphrase", .count = 2},
    {RULE_OPERAND, .words = "", .programs = "htpasswd", .count = 3},
    {RULE_OPERAND, .words = "", .programs = "mc", .subcommands = "set", .count = 4},
    {RULE_OPERAND, .words = "", .programs = "sqlplus expdp impdp", .bytes = "/", .count = 1},
    {.kind = RULE_OPERAND},
};

const struct rule *rules_from(enum rule_kind kind)
{
    const struct rule *rule = redaction_rules;

    while (rule->kind < kind)
        rule++;
    return rule;
}

bool rules_have(enum rule_kind kind, struct slice word)
{
    for (const struct rule *rule = rules_from(kind); rule->words && rule->kind == kind; rule++) {
        if (slice_is_in_any_case(word, rule->words))
            return true;
    }
    return false;
}
