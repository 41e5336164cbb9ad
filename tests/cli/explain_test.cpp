// candor explain and candor config, and the manual's pages that they write.
#include "diag/catalogue.h"
#include "diag/text.h"
#include "tests/cli/installed_command.h"

namespace candor::cli {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::StartsWith;

const std::string sample = CHECKOUT "/tests/cli/samples/report-format-1.json";

using Explain = InstalledCommand;
using Config = InstalledCommand;
using Manual = InstalledCommand;

TEST_F(Explain, FindsACodeHoweverItIsPasted) {
  for (const char* asked :
       {"no-rdma", " NO_RDMA\r\n", "No RDMA", "Warning[No-RDMA]",
        "[0] candor: warning[no-rdma]: RDMA is not available", "Candor: it failed (no-rdma)"}) {
    EXPECT_THAT(candor({"explain", asked}),
                AllOf(StartsWith("no-rdma: RDMA is not available\n"), HasSubstr("\nfix: ("),
                      HasSubstr("librdmacm: Fatal: no RDMA devices"), EndsWith("status 0")));
  }
}

TEST_F(Explain, ListsEveryCodeAndSaysWhoMustAct) {
  const auto pages = json({"explain"});
  const std::string list = candor({"explain"});
  ASSERT_EQ(pages.size(), catalogue().size());
  for (const auto& page : pages) {
    EXPECT_THAT(list, HasSubstr(page["code"].get<std::string>() + "  "));
    EXPECT_THAT(page["fix"].get<std::string>(), ContainsRegex("^.(user|administrator|programmer)"));
  }
}

TEST_F(Explain, FindsTheFaultBehindAnotherLibrarysMessage) {
  EXPECT_THAT(candor({"explain", "[n1][qp_connect_all]", "error modifing QP\nto RTR errno says"}),
              StartsWith("path-failed: "));
  EXPECT_THAT(candor({"explain", "completion with error 10"}), StartsWith("remote-access: "));
  EXPECT_THAT(candor({"explain", "DAPL ERR reg_mr Cannot allocate memory"}),
              ContainsRegex("can mean 2 things.*\nmemlock-low: .*\nmtt-small: "));
}

TEST_F(Explain, NamesTheNearestCodeToATypo) {
  EXPECT_THAT(candor({"explain", "error[peer-dead]"}),
              EndsWith("the nearest code is peer-died\nexited with status 2"));
  EXPECT_THAT(candor({"explain", "\033[2Jxyzzy"}),
              AllOf(HasSubstr("'\\x1b[2Jxyzzy' is not a code"), EndsWith("status 2")));
}

// The sample stays as it is in every release.
TEST_F(Explain, OpensAReportOfFormatOneWhole) {
  const auto saved = nlohmann::json::parse(read_file(sample).value()).at("report");
  const auto opened = json({"explain", sample}).at("report");
  for (const auto& [key, value] : saved.items()) EXPECT_EQ(opened.at(key), value) << key;

  const std::string text = candor({"explain", sample});
  for (const auto& value : saved) {
    if (!value.is_string()) continue;
    for (const std::string& line : split_lines(value.get<std::string>()))
      EXPECT_THAT(text, HasSubstr(line));
  }
  EXPECT_THAT(text, AllOf(StartsWith("candor: warning[mtt-small]: "),
                          HasSubstr("ranks 41-43 on node[085-086], mlx4_0"),
                          ContainsRegex("rank 42 did.*1.500000  connected to rank 12\n"
                                        " +0.000250  registered 0x4678000")));
}

TEST_F(Explain, OpensAReportWithKeysAndACodeThatItDoesNotKnow) {
  const auto file = make_file("report",
                              "\xEF\xBB\xBF"
                              R"({"kind": "candor-report", "format": 1,
      "report": {"code": "from-the-future", "summary": "a\u001b[2Jb", "colour": "red",
                 "events": [{"seconds_ago": 1, "text": "c\r\nd"}]}})"
                              "\r\n");
  EXPECT_THAT(candor({"explain", file}),
              AllOf(StartsWith("candor: warning[from-the-future]: a\\x1b[2Jb\n"),
                    HasSubstr("c\\x0d\\x0ad"), EndsWith("status 0")));
}

TEST_F(Explain, SaysWhatIsWrongWithAFile) {
  const std::string kind = R"({"kind": "candor-report", )";
  const std::map<std::string, std::string> causes{
      {"", "not JSON"},
      {read_file(sample)->substr(0, 300), "cut short"},
      {"[1]", "not a saved report"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "not a saved report"},
      {kind + R"("format": 2})", "use a newer Candor"},
      {kind + R"("format": "1"})", "format is not"},
      {kind + R"("format": 1, "report": {"code": "stall", "ranks": "all"}})", "damaged"},
  };
  for (const auto& [text, cause] : causes) {
    EXPECT_THAT(candor({"explain", make_file("bad.json", text)}),
                AllOf(HasSubstr(cause), EndsWith("status 2")));
  }
  EXPECT_THAT(candor({"explain", at("absent.json")}), HasSubstr("No such file"));
  EXPECT_THAT(candor({"explain", at("bin")}), HasSubstr("not a regular file"));
}

TEST_F(Config, SaysWhereEachValueComesFrom) {
  make_file("etc/candor.conf", "# site\r\nCANDOR_LINK=verbs\r\ncandor_service_level = 3\r\n");
  const Environment environment{{"CANDOR_LINK", "tcp"}, {"CANDOR_REPORT_DIR", "a\033b"}};
  EXPECT_THAT(candor({"config"}, environment),
              AllOf(ContainsRegex("CANDOR_LINK +tcp +the environment +auto\n"),
                    ContainsRegex("CANDOR_SERVICE_LEVEL +3 +/[^\n]*/etc/candor.conf:3 +0\n"),
                    ContainsRegex("CANDOR_LOG +warn +the default\n"), HasSubstr("a\\x1bb"),
                    EndsWith("status 0")));
  EXPECT_EQ(json({"config"}, environment)[0]["origin"], "the environment");
}

TEST_F(Config, FailsOnWhatAJobWouldComplainOf) {
  EXPECT_THAT(candor({"config"}, {{"CANDOR_LINK", "fast"}}),
              ContainsRegex("CANDOR_LINK is 'fast', but must be .*status 1$"));
}

TEST_F(Manual, HasTheCataloguesCodes) {
  EXPECT_EQ(read_file(CHECKOUT "/docs/codes.md"), printed({"explain", "--markdown"}))
      << "run: candor explain --markdown > docs/codes.md";
}

TEST_F(Manual, HasTheTablesSettings) {
  const std::string page = read_file(CHECKOUT "/docs/settings.md").value();
  EXPECT_EQ(page.substr(page.find("\n|") + 1), printed({"config", "--markdown"}))
      << "end docs/settings.md with the output of: candor config --markdown";
}

}  // namespace
}  // namespace candor::cli
