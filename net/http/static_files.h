#pragma once

#include <filesystem>

#include "net/http/message.h"

namespace skyloom::net {

class Network;

/// Answers GET and HEAD with the files under `folder`, whole or in one range, and a folder with its index.html.
/// Nothing outside the folder is served, wherever a link points, nor anything whose name starts with a dot. Throws if
/// there is no such folder.
HttpHandler static_files(Network& network, const std::filesystem::path& folder);

/// Whether `path`, which need not exist yet, is one that `static_files` would serve from `folder`.
bool would_serve(const std::filesystem::path& folder, const std::filesystem::path& path);

}  // namespace skyloom::net
