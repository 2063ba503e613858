// An __AFL_LOOP that reads stdin in the way that its argument names, and aborts unless it gets "whole input".
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

int main(int, char** argv) {
  const std::string way = argv[1];
  if (way.find("unsynced") != std::string::npos) std::ios::sync_with_stdio(false);
  while (__AFL_LOOP(100)) {
    std::string text;
    if (way.find("stdio") != std::string::npos) {
      for (int next = std::getchar(); next != EOF && next != '\n'; next = std::getchar()) text += char(next);
    } else {
      std::getline(std::cin, text);
    }
    if (text != "whole input") std::abort();
  }
}
