if(NOT Qt6Widgets_FOUND)
  return()
endif()

landfall_precompiled_headers(qt_headers <QApplication> <QBoxLayout> <QDockWidget> <QHeaderView>
  <QKeyEvent> <QLabel> <QMainWindow> <QMenuBar> <QPainter> <QSettings> <QTableView> <QTimer>)
target_link_libraries(qt_headers PRIVATE Qt6::Widgets)
target_compile_definitions(qt_headers PRIVATE QT_NO_KEYWORDS)

landfall_library(landfall_viewer SOURCES core/*.?pp timeline/*.cpp panels/*.cpp window/*.cpp
  PUBLIC landfall_query Qt6::Widgets HEADERS qt_headers)
set_target_properties(landfall_viewer PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_compile_options(landfall_viewer PRIVATE ${LANDFALL_COLD_CODE})
target_compile_definitions(landfall_viewer PUBLIC QT_NO_KEYWORDS)

add_executable(landfall-view main.cpp)
target_link_libraries(landfall-view PRIVATE landfall_viewer)
target_precompile_headers(landfall-view REUSE_FROM qt_headers)
target_compile_definitions(landfall-view PRIVATE LANDFALL_VERSION="${PROJECT_VERSION}")
install(TARGETS landfall-view COMPONENT viewer)
if(TARGET demo)
  add_dependencies(demo landfall-view)
endif()
