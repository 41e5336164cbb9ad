// The whole command, installed beside the scripts in fake_mpi.
#include <boost/algorithm/string/replace.hpp>

#include "cli/process.h"
#include "tests/cli/support.h"

namespace candor::cli {
namespace {

using testing::EndsWith;

class Bench : public InFolder {
 protected:
  Bench() {
    install_fake_mpi("own", "ch4:candor", "2");
    install_fake_mpi("peer", "ch4:ofi", "6");
    fs::copy(CANDOR_COMMAND, at("own/bin"));
    make_file("own/share/candor/bench/main.c", "");
  }

  void install_fake_mpi(const fs::path& name, std::string_view device,
                        std::string_view time) const {
    make_file(name / "library", fmt::format(R"(MPICH Version: 9\nMPICH Device: {})", device));
    make_file(name / "microseconds", time);
    make_file(name / "name", name.string());
    fs::copy(FAKE_MPI, at(name), fs::copy_options::recursive);
  }

  // Both streams, then how it ended.
  std::string candor(Words words) const {
    words.insert(words.begin(), at("own/bin/candor"));
    std::string output;
    const auto ending = supervise({words, {}}, Seconds(120), [&](std::string_view line) {
      output.append(line).append("\n");
      return false;
    });
    return output + ending.value().description;
  }

  std::string bench(Words words = {}) const {
    words.insert(words.begin(), {"bench", "--against", at("peer"), "--cases", "halo,match,put",
                                 "--rounds", "2", "--quick", "--work-dir", at("work")});
    return candor(words);
  }
};

TEST_F(Bench, RunsTheSidesInTurns) {
  const auto output = bench();
  EXPECT_THAT(output, HasSubstr("Geometric mean: 3.00x, over 3 of 3 cases"));
  EXPECT_THAT(output, EndsWith("status 0"));
  EXPECT_THAT(output, Not(HasSubstr("\033")));
  EXPECT_THAT(lines_in("jobs"), ElementsAre("own halo match put", "peer halo match put",
                                            "peer halo match put", "own halo match put"));
}

TEST_F(Bench, APeerThatHangsLosesThatCaseOnlyAndOnlyOnce) {
  make_file("peer/hang-match", "");
  const auto output = bench({"--timeout", "3"});
  EXPECT_THAT(output, ContainsRegex("match +message +2.00 +±0% +hung +-"));
  EXPECT_THAT(output, HasSubstr("3.00x, over 2 of 3 cases"));
  EXPECT_THAT(output, EndsWith("status 0"));
  EXPECT_THAT(lines_in("jobs"), ElementsAre("own halo match put", "peer halo match put", "peer put",
                                            "peer halo put", "own halo match put"));
  EXPECT_FALSE(is_running("peer/rank"));
}

TEST_F(Bench, APeerThatCannotStartIsTriedOnce) {
  make_file("peer/crash-start", "");
  EXPECT_THAT(bench(), ContainsRegex("failed at start-up: .*status 9\n  fatal error at start"));
  EXPECT_EQ(lines_in("jobs").size(), 3);
}

TEST_F(Bench, APeerThatFailsAtShutdownKeepsItsResults) {
  make_file("peer/crash-end", "");
  EXPECT_THAT(bench(), ContainsRegex("over 3 of 3 cases.*failed at shutdown.*status 0$"));
}

TEST_F(Bench, AnyFaultOfCandorsFailsTheCommand) {
  for (const fs::path fault : {"corrupt-put", "crash-start", "crash-halo", "crash-end"}) {
    make_file("own" / fault, "");
    EXPECT_THAT(bench(), EndsWith("status 1")) << fault;
    fs::remove(at("own" / fault));
  }
}

TEST_F(Bench, RebuildsOnlyWhenAnInputChanges) {
  bench();
  bench();
  EXPECT_EQ(lines_in("peer/builds").size(), 1);
  make_file("own/share/candor/bench/main.c", "// edited");
  bench();
  EXPECT_EQ(lines_in("peer/builds").size(), 2);
}

TEST_F(Bench, GetsPastAMissingCompilerButShowsOtherBuildErrors) {
  make_file("own/lacks-compiler", "");
  make_file("peer/lacks-header", "");
  EXPECT_THAT(bench(), ContainsRegex("peer: cannot build.*mpi.h: No such file.*status 2$"));
}

TEST_F(Bench, ALaunchersWordsArriveAsGiven) {
  bench({"--launcher", fmt::format("'{}' \"two words\" $HOME", at("peer/bin/mpiexec").string())});
  const auto arguments = lines_in("peer/arguments");
  ASSERT_GT(arguments.size(), 3);
  EXPECT_EQ(arguments[0], "two words");
  EXPECT_EQ(arguments[1], "$HOME");
  EXPECT_EQ(fs::path(arguments[2]).parent_path(), at("work"));
}

TEST_F(Bench, TwoInstallsOfOneMpiGetSeparateColumns) {
  install_fake_mpi("faster", "ch4:ofi", "4");
  EXPECT_THAT(bench({"--against", at("faster"), "--json"}),
              HasSubstr(R"("best_peer": "mpich-9-ofi#2")"));
}

TEST_F(Bench, RunsThreadedAndCrowdedCasesInJobsOfTheirOwn) {
  candor({"bench", "--against", at("peer"), "--wide", "--rounds", "1", "--cases",
          "crowd-stream,threads-*,halo"});
  EXPECT_THAT(lines_in("jobs"),
              testing::IsSupersetOf(
                  {"own halo", "own threads-pingpong threads-stream", "own crowd-stream"}));
  EXPECT_EQ(lines_in("own/arguments").at(1), "32");
}

TEST_F(Bench, ASavedRunLoadsWhole) {
  make_file("peer/crash-match", "");
  bench({"--save", at("run.json")});
  EXPECT_EQ(candor({"bench", "--load", at("run.json"), "--json"}),
            read_file(at("run.json")).value() + "exited with status 0");
  EXPECT_THAT(candor({"bench", "--load", at("run.json")}),
              ContainsRegex("match +message +2.00 +±0% +failed"));
}

TEST_F(Bench, ARunOfTheFirstFormatLoadsAndPlots) {
  const auto output =
      candor({"bench", "--load", SAMPLES "/bench-format-1.json", "--plot", at("it's.SVG")});
  EXPECT_THAT(output, ContainsRegex("over 2 of 2 cases.*status 0$"));
  EXPECT_THAT(read_file(at("it's.SVG")).value(), ContainsRegex("mpich-4.0.2-ucx.*Bandwidth"));
}

TEST_F(Bench, ALabelInAPlotStaysText) {
  auto text = read_file(SAMPLES "/bench-format-1.json").value();
  boost::replace_all(text, "mpich-4.0.2-ucx", R"(a_b'' `echo run` \n system 'x')");
  candor({"bench", "--load", make_file("run.json", text), "--plot", at("plot.svg")});
  EXPECT_THAT(read_file(at("plot.svg")).value_or(""),
              ContainsRegex("a_b.. `echo run` +system .x."));
}

TEST_F(Bench, ComparesTwoSavedRuns) {
  bench({"--save", at("before")});
  make_file("own/microseconds", "0.5");
  bench({"--save", at("after")});
  EXPECT_THAT(candor({"bench", "--compare", at("before"), at("after")}),
              ContainsRegex("halo +2.00 +0.500 +4.00x +faster +3.00x +12.00x.*status 0$"));
  EXPECT_THAT(candor({"bench", "--compare", at("after"), at("before"), "--json"}),
              HasSubstr(R"("speedup": 0.25)"));
}

TEST_F(Bench, SaysWhyAFileIsOfNoUse) {
  const auto load = [&](std::string_view text) {
    return candor({"bench", "--load", make_file("run", text)});
  };
  EXPECT_THAT(load("{"), ContainsRegex("cannot use .*run' as a saved run: .*status 2$"));
  EXPECT_THAT(load(R"({"format_version": 2})"), HasSubstr("a later Candor"));
  EXPECT_THAT(bench({"--save", at("none/run")}), HasSubstr("cannot write"));
  EXPECT_THAT(bench({"--plot", at("plot.bmp")}), HasSubstr(".png"));
  EXPECT_THAT(lines_in("jobs"), IsEmpty());
}

TEST_F(Bench, BadArgumentsAreNamedBeforeAnythingIsBuilt) {
  for (const auto& [option, value] : {std::pair{"--seconds", "nan"},
                                      {"--timeout", "-1"},
                                      {"--rounds", "0"},
                                      {"--link", "udp"},
                                      {"--against", "no such"}}) {
    EXPECT_THAT(candor({"bench", option, value}),
                ContainsRegex(fmt::format("{}.*{}.*status 2$", option, value)));
  }
  EXPECT_THAT(lines_in("own/builds"), IsEmpty());
}

}  // namespace
}  // namespace candor::cli
