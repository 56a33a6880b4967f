# All that a user can change, and its TOML file; the lessons.
# It must not know the window, or the result of a run.
threadmap_room(SHOWS formula view USES wire LINKS tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
