# Writes OUTPUT, which defines build_identity() from VERSION and the files that sources.txt lists.
file(READ sources.txt sources)
set(hashes "")
foreach(source IN LISTS sources)
  file(SHA256 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING ${hash} 0 12 hash)
file(WRITE ${OUTPUT} "#include \"index/build_identity.hpp\"
std::string_view landfall::index::build_identity() { return \"${VERSION} (${hash})\"; }
")
