// The yardstick for reading: libotf2 decodes every event of an archive on one thread, one location
// after another, and nothing is done with them. Prints their number. Trusts its input.
#include <otf2/otf2.h>

#include <iostream>
#include <memory>
#include <vector>

#include "formats/otf2/errors.hpp"

namespace {

using landfall::formats::otf2::check;
using landfall::formats::otf2::checked;
using Locations = std::vector<OTF2_LocationRef>;

OTF2_CallbackCode add_location(void* user, OTF2_LocationRef id, OTF2_StringRef, OTF2_LocationType,
                               std::uint64_t, OTF2_LocationGroupRef) {
  static_cast<Locations*>(user)->push_back(id);
  return OTF2_CALLBACK_SUCCESS;
}

Locations locations_of(OTF2_Reader* reader, const char* path) {
  const std::unique_ptr<OTF2_GlobalDefReaderCallbacks,
                        decltype(&OTF2_GlobalDefReaderCallbacks_Delete)>
      callbacks(OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks.get(), add_location);
  Locations locations;
  OTF2_GlobalDefReader* definitions = checked(OTF2_Reader_GetGlobalDefReader(reader), path);
  check(OTF2_GlobalDefReader_SetCallbacks(definitions, callbacks.get(), &locations), path);
  std::uint64_t count = 0;
  check(OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count), path);
  return locations;
}

std::uint64_t read_location(OTF2_Reader* reader, OTF2_LocationRef id, const char* path) {
  std::uint64_t count = 0;
  OTF2_DefReader* definitions = checked(OTF2_Reader_GetDefReader(reader, id), path);
  check(OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count), path);
  check(OTF2_Reader_CloseDefReader(reader, definitions), path);
  OTF2_EvtReader* events = checked(OTF2_Reader_GetEvtReader(reader, id), path);
  check(OTF2_Reader_ReadAllLocalEvents(reader, events, &count), path);
  check(OTF2_Reader_CloseEvtReader(reader, events), path);
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: bare_read ANCHOR\n";
    return 2;
  }
  const char* path = argv[1];
  landfall::formats::otf2::capture_errors();
  const std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)> reader(
      checked(OTF2_Reader_Open(path), path), OTF2_Reader_Close);
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()), path);
  const Locations locations = locations_of(reader.get(), path);
  for (const OTF2_LocationRef id : locations) {
    check(OTF2_Reader_SelectLocation(reader.get(), id), path);
  }
  check(OTF2_Reader_OpenDefFiles(reader.get()), path);
  check(OTF2_Reader_OpenEvtFiles(reader.get()), path);
  std::uint64_t events = 0;
  for (const OTF2_LocationRef id : locations) {
    events += read_location(reader.get(), id, path);
  }
  std::cout << events << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bare_read: " << error.what() << '\n';
  return 1;
}
