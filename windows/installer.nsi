; Installs for the current user alone, so it needs no administrator. build.py gives the defines.
; The data folder, %LOCALAPPDATA%\Cortiq, is elsewhere, and nothing here touches it.

!ifdef FOR_WINE
  ; A 64-bit wine runs no 32-bit installer, and a trial need not be small.
  Target amd64-unicode
  SetCompressor zlib
!else
  Unicode true
  SetCompressor /SOLID lzma
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define APP "$INSTDIR\cortiq-app.exe"
!define COMMAND "$INSTDIR\cortiq.exe"
!define UNINSTALLER "$INSTDIR\cortiq-uninstall.exe"
!define SHORTCUT "$SMPROGRAMS\Cortiq.lnk"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Cortiq"

Name Cortiq
OutFile "${INSTALLER}"
RequestExecutionLevel user
ManifestDPIAware true
BrandingText "Cortiq ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\Cortiq"
InstallDirRegKey HKCU "${LISTING}" InstallLocation
; A program with a file missing must not pass for installed.
AllowSkipFiles off

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_PAGE_HEADER_TEXT "Install Cortiq ${VERSION}"
!define MUI_PAGE_HEADER_SUBTEXT "For you alone. Sessions, candles and runs that you have are kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TITLE "Cortiq is installed"
!define MUI_FINISHPAGE_TEXT "It is in the Start menu. In a new terminal, the command is cortiq."
!define MUI_FINISHPAGE_RUN "${APP}"
!define MUI_FINISHPAGE_RUN_TEXT "Open Cortiq"
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP \
  "This removes the program. Your sessions, candles, runs and keys are kept."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows lets nobody write to a program that is running. A run in it may be spending money, so it
; is left to the user to close.
!macro WaitUntilClosed FILE
  ${DoWhile} ${FileExists} "${FILE}"
    ClearErrors
    FileOpen $0 "${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
      "Cortiq is running. Close it, and any terminal or AI agent that uses it." \
      /SD IDCANCEL IDRETRY`
      Abort "Cortiq is running, so nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

!macro ChangePath OPTION
  ExecWait '"${APP}" ${OPTION}'
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
  ${OrIfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "Cortiq needs 64-bit Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section Install
  !insertmacro WaitUntilClosed "${APP}"
  !insertmacro WaitUntilClosed "${COMMAND}"
  ; Another version's libraries and migrations must not mix with these.
  RMDir /r "$INSTDIR\${RUNTIME}"
  SetOutPath "$INSTDIR"
  File /r "${PROGRAM}\*"
  WriteUninstaller "${UNINSTALLER}"
  ; The app starts in this folder, and so do its file dialogs.
  SetOutPath "$DOCUMENTS"
  CreateShortcut "${SHORTCUT}" "${APP}"
  !insertmacro ChangePath --add-to-path

  WriteRegStr HKCU "${LISTING}" DisplayName Cortiq
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${APP}"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"${UNINSTALLER}"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
  SectionGetSize 0 $0
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize $0
SectionEnd

Section Uninstall
  !insertmacro WaitUntilClosed "${APP}"
  !insertmacro WaitUntilClosed "${COMMAND}"
  !insertmacro ChangePath --remove-from-path
  ; Only what was installed, since the user may keep other files in the folder.
  RMDir /r "$INSTDIR\${RUNTIME}"
  Delete "${APP}"
  Delete "${COMMAND}"
  Delete "${UNINSTALLER}"
  RMDir "$INSTDIR"
  Delete "${SHORTCUT}"
  DeleteRegKey HKCU "${LISTING}"
SectionEnd
